import type { RunSettingsLayer } from './run.ts';

const isGroup = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** `over` wins, key by key, as between any two layers. */
export function combineLayers(under: RunSettingsLayer, over: RunSettingsLayer): RunSettingsLayer {
  const combined: Record<string, unknown> = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const earlier = combined[key];
    combined[key] = isGroup(earlier) && isGroup(value) ? { ...earlier, ...value } : value;
  }
  return combined as RunSettingsLayer;
}
