import type { EngineName } from '@countersign/shared';
import { command } from './command/engine.ts';
import type { Engine } from './engine.ts';

export const ENGINES = { command } as Record<EngineName, Engine>;
