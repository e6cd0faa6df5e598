import type { CallContext } from '../engine.ts';
import { answerSchemaOf } from '../launch.ts';

const STRICTNESS = ['required', 'additionalProperties'];

/**
 * Answer schemas require every field, as Codex demands. Claude Code validates an answer afterwards and spends a turn on
 * each mismatch, so for a reviewer it gets a schema that requires only the verdict.
 */
export function schemaArgument(context: CallContext): string | undefined {
  const schema = answerSchemaOf(context);
  if (!schema || context.work.role !== 'review') return schema && JSON.stringify(schema);
  const lenient = JSON.stringify(schema, (key, value: unknown) => (STRICTNESS.includes(key) ? undefined : value));
  return JSON.stringify({ ...JSON.parse(lenient), required: ['verdict'] });
}
