export * from './assumed-cost.ts';
export * from './events.ts';
export * from './format.ts';
export * from './insights.ts';
export * from './labels.ts';
export * from './sandbox.ts';
export * from './status.ts';
export * from './terminal.ts';
