// The user's own proxy, through which allowed connections leave as they would without the list.
import { BlockList, isIP } from 'node:net';
import { withoutBrackets } from './loopback.ts';

export interface UpstreamProxy {
  http: string | null;
  https: string | null;
  /** The entries of `NO_PROXY`. */
  except: string[];
}

/** A variable of a later environment replaces one of an earlier, in either letter case. */
export function upstreamOf(...envs: NodeJS.ProcessEnv[]): UpstreamProxy {
  const read = (name: string): string | undefined =>
    envs.map((env) => env[name] ?? env[name.toUpperCase()]).findLast((value) => value !== undefined);
  const address = (name: string): string | null => {
    const value = read(name) || read('all_proxy');
    return value ? value.replace(/^(?!\w+:\/\/)/, 'http://') : null;
  };
  const except = (read('no_proxy') ?? '').toLowerCase().split(/[\s,]+/);
  return { http: address('http_proxy'), https: address('https_proxy'), except: except.filter(Boolean) };
}

function isInRange(address: string, range: string): boolean {
  const [, start = '', bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  const version = isIP(start);
  if (version === 0 || version !== isIP(address) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return list.check(address, family);
}

/** As in curl, a name stands for those below it too. */
function isExcepted(entry: string, host: string, port: number): boolean {
  const [address, name] = [withoutBrackets(host), entry.replace(/^\*?\./, '')];
  if (entry === '*' || entry === address || isInRange(address, entry)) return true;
  return [host, `${host}:${port}`].some((target) => `.${target}`.endsWith(`.${name}`));
}

/** Null for a direct connection. What goes through a tunnel is taken for HTTPS. */
export function upstreamFor(upstream: UpstreamProxy, host: string, port: number, isTunnel: boolean): string | null {
  if (upstream.except.some((entry) => isExcepted(entry, host, port))) return null;
  return isTunnel ? (upstream.https ?? upstream.http) : upstream.http;
}
