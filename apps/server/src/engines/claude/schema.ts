import type { CallContext } from '../engine.ts';
import { answerSchemaOf } from '../launch.ts';

const STRICTNESS = ['required', 'additionalProperties'];

/**
 * The answer's schema is written for Codex, which wants every field required and then fills them in. Claude Code
 * validates afterwards, and charges a turn for each miss, so of a reviewer it is told to require only the verdict.
 */
export function schemaArgument(context: CallContext): string | undefined {
  const schema = answerSchemaOf(context);
  if (!schema || context.work.role !== 'review') return schema && JSON.stringify(schema);
  const lenient = JSON.stringify(schema, (key, value: unknown) => (STRICTNESS.includes(key) ? undefined : value));
  return JSON.stringify({ ...JSON.parse(lenient), required: ['verdict'] });
}
