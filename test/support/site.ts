import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A web server on loopback that notes the path of each request. */
export async function openSite(atEnd: (close: () => void) => void) {
  const paths: string[] = [];
  const server = createServer(({ url = '' }, response) => response.end(String(paths.push(url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, address: `127.0.0.1:${port}`, paths };
}

/** Shell that asks a site for a path, and fails without a word unless it gets it. It needs no curl. */
export const fetching = (address: string, path: string) =>
  `bash -c 'exec 3<>/dev/tcp/${address.replace(':', '/')} && printf "GET ${path} HTTP/1.0\\r\\n\\r\\n" >&3 && grep -q "200 OK" <&3' 2>/dev/null`;

/** The same through the proxy that the environment names. */
export const fetchingByProxy = (address: string, path: string, status = '200 OK') =>
  `bash -c 'exec 3<>/dev/tcp/127.0.0.1/\${http_proxy##*:} && printf "GET http://${address}${path} HTTP/1.0\\r\\nHost: ${address}\\r\\n\\r\\n" >&3 && grep -q "${status}" <&3' 2>/dev/null`;
