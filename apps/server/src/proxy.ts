// Node's own fetch ignores the proxy variables that git and most other programs follow.

export type Fetch = (url: string | URL, init: RequestInit) => Promise<Response>;

const PLAIN_LOOPBACK = /^http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?\//;

/** Its message never quotes the address, which may hold a password. */
export class ProxySettingError extends Error {}

const variable = (env: NodeJS.ProcessEnv, name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();

function proxyIn(env: NodeJS.ProcessEnv, name: string): string {
  const value = variable(env, name);
  const address = value === '' || value.includes('://') ? value : `http://${value}`;
  if (address === '' || (/^https?:/i.test(address) && URL.canParse(address))) return address;
  throw new ProxySettingError(`${name} is not the http or https address of a proxy`);
}

async function proxiedFetch(env: NodeJS.ProcessEnv, name: string): Promise<Fetch> {
  const proxy = proxyIn(env, name);
  const { fetchVia } = await import('./proxy-agent.ts');
  return fetchVia(proxy, variable(env, 'NO_PROXY'));
}

/**
 * A fetch that follows `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` in `env`. Plain http to this machine is never
 * proxied. The library is loaded only when a proxy is needed.
 */
export function fetchThroughProxy(env: NodeJS.ProcessEnv): Fetch {
  const proxied: Record<string, Promise<Fetch>> = {};
  return async (url, init) => {
    const { protocol, href } = new URL(url);
    const name = protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
    if (variable(env, name) === '' || PLAIN_LOOPBACK.test(href)) return fetch(url, init);
    proxied[name] ??= proxiedFetch(env, name);
    return (await proxied[name])(url, init);
  };
}
