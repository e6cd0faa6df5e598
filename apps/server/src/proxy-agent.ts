import { EnvHttpProxyAgent, fetch } from 'undici';

/** A fetch that sends each request through `proxy`, unless `noProxy` names its host. */
export function fetchVia(proxy: string, noProxy: string): (url: string | URL, init: RequestInit) => Promise<Response> {
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxy,
    httpsProxy: proxy,
    noProxy,
    // Proxies commonly refuse a tunnel to any port but https's.
    proxyTunnel: false,
  });
  // The library's types are copies of Node's own, which the compiler does not take for the same.
  return (url, init) => fetch(url, { ...(init as object), dispatcher }) as unknown as Promise<Response>;
}
