export interface RemoteAddress {
  host: string;
  owner: string;
  name: string;
  overSsh: boolean;
}

const WITH_SCHEME =
  /^(?<scheme>https?|ssh|git\+ssh|git):\/\/(?:[^/]*@)?(?<host>\[[^\]]+\]|[^/:]+)(?::\d*)?\/(?<path>.+)$/i;
const LIKE_SCP = /^(?:[^/@]*@)?(?<host>[^/:]+):(?!\/\/)\/?(?<path>.+)$/;
const OWNER_AND_NAME = /^(?<owner>\w[\w.-]*)\/(?!\.{1,2}$)(?<name>[\w.-]+?)(?:\.git)?\/?$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Null for a path on this machine, and for any address that does not end in just `owner/name`. */
export function parseRemote(url: string): RemoteAddress | null {
  const { scheme = 'ssh', host, path = '' } = (WITH_SCHEME.exec(url) ?? LIKE_SCP.exec(url))?.groups ?? {};
  const { owner, name } = OWNER_AND_NAME.exec(path)?.groups ?? {};
  return host && owner && name ? { host: host.toLowerCase(), owner, name, overSsh: /ssh/i.test(scheme) } : null;
}

/**
 * The web address that belongs to an API's: without `api.` for github.com and ghe.com, and without `/api/v3` for
 * Enterprise Server.
 */
export function siteOf(apiUrl: string): URL {
  const api = new URL(apiUrl);
  return new URL(api.pathname === '/' ? api.origin.replace('://api.', '://') : api.origin);
}

/**
 * Whether the remote is on the site. An ssh alias or an API behind a local tunnel hides the real host, so those count
 * as a match.
 */
export function isOnSite({ host, overSsh }: RemoteAddress, { hostname }: URL): boolean {
  if ([hostname, `www.${hostname}`, `ssh.${hostname}`].includes(host) || LOOPBACK.test(hostname)) return true;
  return overSsh && (!host.includes('.') || host.startsWith(`${hostname}-`));
}
