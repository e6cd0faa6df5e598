import { DEFAULT_RUN_SETTINGS, isMapping, RunSettings, type RunSettingsLayer } from '@countersign/shared';
import { stringify } from 'yaml';
import { z } from 'zod';
import type { Detected } from './detect/commands.ts';
import { bare } from './schema-walk.ts';

const HEADER = `# Countersign's settings for this repository. "countersign config" checks them.
# A setting that is commented out shows its default.`;

/** Better than the defaults for a repository that starts now. The defaults keep what earlier users rely on. */
const RECOMMENDED: RunSettingsLayer = { merge: { strategy: 'squash', deleteBranch: true } };

const commentOut = (line: string): string => line.replace(/^ */, '$&# ');

function describe(schema: z.ZodType): string[] {
  const type = bare(schema);
  const choices = type instanceof z.ZodEnum ? ` (${type.options.join(' | ')})` : '';
  return schema.description ? [`# ${schema.description}${choices}`] : [];
}

/** A section's own key is not commented out, so that removing one `#` is enough to set a key within it. */
function entry(key: string, schema: z.ZodType, fallback: unknown, detected?: unknown): string[] {
  if (schema instanceof z.ZodObject && isMapping(fallback)) {
    const fields = Object.entries<z.ZodType>(schema.shape).flatMap(([name, field]) =>
      entry(name, field, fallback[name], isMapping(detected) ? detected[name] : undefined),
    );
    return [`${key}:`, ...fields.map((line) => `  ${line}`)];
  }
  if (detected) return [...describe(schema), stringify({ [key]: detected }, { lineWidth: 0 }).trimEnd()];
  const value = stringify(fallback, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 });
  return [...describe(schema), commentOut(`${key}: ${value.trimEnd()}`)];
}

/** A `countersign.yaml` that sets what was detected or is recommended, and explains every other run setting. */
export function starterFile(detected: Detected): string {
  const defaults: Record<string, unknown> = DEFAULT_RUN_SETTINGS;
  const found: Record<string, unknown> = { ...RECOMMENDED, ...detected };
  const entries = Object.entries(RunSettings.shape).map(([key, schema]) =>
    entry(key, schema, defaults[key], found[key]),
  );
  return `${[HEADER, ...entries.map((lines) => lines.join('\n'))].join('\n\n')}\n`;
}
