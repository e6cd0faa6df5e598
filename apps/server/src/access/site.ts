import { hostname as machineName } from 'node:os';
import { Refusal } from '../core/model/refusal.ts';

export interface Site {
  /** What the server listens on. */
  host: string;
  publicUrl: string | null;
}

export interface Visit {
  host: string | undefined;
  origin: string | undefined;
  /** The address of ours at which the connection arrived. */
  localAddress: string | undefined;
}

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const HOST_HEADER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/;

export const listensEverywhere = (host: string): boolean => host === '0.0.0.0' || host === '::';

function nameIn(host: string): string | undefined {
  const match = HOST_HEADER.exec(host);
  return match?.[1] ?? match?.[2];
}

/**
 * Makes the check that keeps foreign web pages out: by Host, a name that an attacker points at this machine;
 * by Origin, a page on any other site or port. The Host's port is free, so that a tunnel works.
 */
export function siteCheck({ host, publicUrl }: Site): (visit: Visit) => void {
  const published = publicUrl === null ? undefined : new URL(publicUrl);
  const names = new Set([...LOOPBACK, host.toLowerCase()]);
  if (listensEverywhere(host)) names.add(machineName().toLowerCase());
  if (published) names.add(nameIn(published.host) ?? published.hostname);

  return ({ host: header = '', origin, localAddress }) => {
    const asked = header.toLowerCase();
    const name = nameIn(asked);
    if (name === undefined || !(names.has(name) || name === localAddress?.replace(/^::ffff:/, ''))) {
      throw foreign('Host', header);
    }
    // The public name has only its public origin, so that its plain-HTTP twin cannot act for it.
    const own = asked === published?.host ? published.origin : `http://${asked}`;
    if (origin !== undefined && origin !== own && origin !== published?.origin) throw foreign('Origin', origin);
  };
}

function foreign(header: string, value: string): Refusal {
  return new Refusal(
    'forbidden',
    `The ${header} "${value}" is not this server's. To reach it at another address, set server.publicUrl in config.yaml.`,
  );
}
