// The proxy, which `ProxyProcess` starts. It is sent its rules, and then each connection. It is a process of its own
// because it parses what agents send, and no fault in that may end the runner.
import type { lookup } from 'node:dns';
import type { LookupFunction, Socket } from 'node:net';
import { canonicalHost } from '@countersign/shared';
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { type ProxyRules, type Route, routeTo } from './routes.ts';

// The library knows its own errors by this name, which bundling changes. It would answer each refusal with 500.
Object.defineProperty(RequestError, 'name', { value: 'RequestError' });

const pinnedLookup =
  ({ addresses }: Extract<Route, { is: 'direct' }>): LookupFunction =>
  (_name, { all }, answer) =>
    setImmediate(() => (all ? answer(null, addresses) : answer(null, addresses[0].address, addresses[0].family)));

/** The runner is told first, so that it knows by the time the refused process ends. */
const reportRefusal = (entry: string): Promise<unknown> => new Promise((resolve) => process.send?.(entry, resolve));

/** The library passes a target on as it came, and another proxy may read `a.test@b.test` as another host than we did. */
function plainTarget({ request, isHttp, port }: PrepareRequestFunctionOpts, host: string): string {
  if (!isHttp) return `${host}:${port}`;
  const { pathname, search } = new URL(request.url ?? '');
  return `http://${host}${port === 80 ? '' : `:${port}`}${pathname}${search}`;
}

async function prepare(rules: ProxyRules, asked: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
  const host = canonicalHost(asked.hostname);
  if (host === null || asked.port === 0) throw new RequestError('That is no host and port.\n', 400);
  const route = await routeTo(rules, { host, port: asked.port, isTunnel: !asked.isHttp });
  switch (route.is) {
    case 'direct':
      return { dnsLookup: pinnedLookup(route) as typeof lookup };
    case 'upstream':
      asked.request.url = plainTarget(asked, host);
      return { upstreamProxyUrl: route.url };
    case 'unknown_name':
      throw new RequestError('The name of this host was not found.\n', 502);
    case 'refused':
      await reportRefusal(route.entry);
      // No answer repeats the host, as a secret in it would be in lower case, and pass for no secret in the output.
      throw new RequestError("Countersign's allow-list refused this host. Only its operator can allow it.\n", 403);
  }
}

process.once('message', (rules: ProxyRules) => {
  const proxy = new Server({ authRealm: 'Countersign', prepareRequestFunction: (asked) => prepare(rules, asked) });
  process.on('message', (_, handle) => {
    const socket = handle as Socket | undefined;
    if (!socket) return;
    // The library takes a socket without an address, such as a unix socket, for one that has closed.
    Object.defineProperty(socket, 'remoteAddress', { value: 'sandbox' });
    socket.allowHalfOpen = true;
    proxy.server.emit('connection', socket);
  });
});
// The library lets the error of a request that it cannot pass on escape. The other connections must go on.
process.on('unhandledRejection', (error) => console.error('The proxy could not pass on a request:', error));
process.on('disconnect', () => process.exit());
