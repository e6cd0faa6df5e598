import { z } from 'zod';
import { withCacheIncluded } from '../../accounting/tokens.ts';
import { maybe, NumberOrZero, TextOrEmpty } from '../../stream/events.ts';

/**
 * Runs inside opencode, and reports on stderr what opencode leaves out of the protocol: each request's usage, that of
 * subagents included, and each retry. opencode passes no subagent's request for permission on, and would wait for ever,
 * so those are answered here. Only a writer has subagents.
 */
export const PLUGIN = `export const Countersign = async ({ client }) => {
  const report = (event) => process.stderr.write('\\n' + JSON.stringify(event) + '\\n');
  const models = new Map();
  const subagents = new Set();
  report({ countersign: 'loaded' });
  return {
    'chat.params': async ({ sessionID, model }) => {
      models.set(sessionID, { model: model.providerID + '/' + model.id, window: model.limit?.context });
    },
    'shell.env': async (_, { env }) => {
      env.OPENCODE_SERVER_PASSWORD = '';
    },
    event: async ({ event: { type, properties } }) => {
      const { id, sessionID, info, part, status, error } = properties ?? {};
      if (type.startsWith('session.') && info?.parentID) subagents.add(info.id);
      if (type === 'message.part.updated' && part.type === 'step-finish') {
        const { tokens, cost, sessionID } = part;
        report({ countersign: 'request', tokens, cost, ...models.get(sessionID), ofSubagent: subagents.has(sessionID) });
      }
      if (type === 'session.status' && status.type === 'retry')
        report({ countersign: 'retry', attempt: status.attempt, message: status.message, at: status.next });
      if (type === 'session.error' && !subagents.has(sessionID))
        report({ countersign: 'error', name: error?.name, status: error?.data?.statusCode });
      if (type === 'permission.asked' && subagents.has(sessionID)) {
        const path = { id: sessionID, permissionID: id };
        await client.postSessionIdPermissionsPermissionId({ path, body: { response: 'once' } });
      }
    },
  };
};
`;

const RequestTokens = z
  .object({
    input: NumberOrZero,
    output: NumberOrZero,
    reasoning: NumberOrZero,
    cache: z.object({ read: NumberOrZero, write: NumberOrZero }),
  })
  .transform(({ input, output, reasoning, cache }) =>
    withCacheIncluded({ input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write }),
  );

export const PluginEvent = z.discriminatedUnion('countersign', [
  z.object({ countersign: z.literal('loaded') }),
  z.object({
    countersign: z.literal('request'),
    tokens: RequestTokens,
    cost: NumberOrZero,
    model: maybe(z.string()),
    window: NumberOrZero,
    ofSubagent: z.boolean().catch(false),
  }),
  z.object({ countersign: z.literal('retry'), attempt: NumberOrZero, message: TextOrEmpty, at: NumberOrZero }),
  z.object({ countersign: z.literal('error'), name: TextOrEmpty, status: maybe(z.number()) }),
]);
export type PluginEvent<Name = string> = z.infer<typeof PluginEvent> & { countersign: Name };
