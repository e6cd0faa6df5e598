// A target for notifications, on loopback.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { until } from './until.ts';

/** `answer` gives the status for the nth request, or null never to answer. */
export async function receiver(answer: (nth: number) => number | null = () => 200) {
  const posts: { url: URL; headers: IncomingHttpHeaders; body: string; at: number }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const post = { url: new URL(request.url ?? '', 'http://receiver'), headers: request.headers, body, at: Date.now() };
    const status = answer(posts.push(post));
    if (status) response.writeHead(status, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/private-path`;
  return { url, posts, post: (nth: number) => until(`post ${nth}`, () => posts[nth - 1]) };
}
