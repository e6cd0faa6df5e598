import { z } from 'zod';
import { maybe } from '../stream/events.ts';

/** What the extension prints on stderr for each refused request. */
export const Refused = z.object({
  type: z.literal('refused'),
  status: z.number(),
  retryAfterSeconds: maybe(z.number()),
});

/**
 * A pi extension. The provider SDKs inside pi retry in silence and sleep through any Retry-After, for hours at a usage
 * limit, and only the user's own settings file could stop them. They all obey the header `x-should-retry`, so this sets
 * it on refusals. pi's own retries, which it reports, are left.
 *
 * It also declines compaction, whose tokens pi never reports. A full context goes on in a fresh conversation instead.
 */
export const EXTENSION = `export default function (pi) {
  pi.on('session_before_compact', () => ({ cancel: true }));
  const fetch = globalThis.fetch;
  globalThis.fetch = async (...request) => {
    const response = await fetch(...request);
    const { status, statusText } = response;
    if (status < 400 || status > 599) return response;
    const retryAfterSeconds = Number(response.headers.get('retry-after')) || undefined;
    process.stderr.write(JSON.stringify({ type: 'refused', status, retryAfterSeconds }) + '\\n');
    const headers = new Headers(response.headers);
    headers.set('x-should-retry', 'false');
    return new Response(response.body, { status, statusText, headers });
  };
}
`;
