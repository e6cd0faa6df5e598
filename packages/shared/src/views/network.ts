import { z } from 'zod';

/** The most that are kept of one step, and shown of one run. */
export const MAX_REFUSED_HOSTS = 30;

export const MAX_ENTRY_CHARS = 300;

/** Each is `host:port`, or a bare name that a program tried to reach without the proxy. */
export const RefusedHosts = z.array(z.string().max(MAX_ENTRY_CHARS)).max(MAX_REFUSED_HOSTS);

export const RefusedHost = z.object({
  host: z.string().describe('With its port, unless a program tried to reach it without the proxy.'),
  line: z.string().describe('The line of `config.yaml` that would allow it.'),
  agents: z.array(z.string()).describe('The agents in whose calls it was refused.'),
  stepId: z.string().describe('The last step in which it was refused.'),
});
export type RefusedHost = z.infer<typeof RefusedHost>;
