import { createTRPCClient, httpLink, isTRPCClientError, type TRPCClient } from '@trpc/client';
import { z } from 'zod';
import type { AppRouter } from '../api/router.ts';
import { Refusal } from '../core/model/refusal.ts';
import type { Home } from '../home.ts';
import { readTextFile } from '../settings/text-file.ts';
import { watchForFreeze } from './frozen-server.ts';

export type Api = TRPCClient<AppRouter>;

export interface ServerAddress {
  url: string;
  token: string;
}

/** No server answered. Unlike other refusals, this one may go away if the request is tried again later. */
export class Unreachable extends Refusal {
  constructor(message: string) {
    super('not_found', message);
  }
}

const MAX_FILE_BYTES = 4096;
const HttpUrl = z.url({ protocol: /^https?$/ });
const ServerFile = z.object({ url: HttpUrl, pid: z.int().positive() });
/** The server's own reason for a 503. One from a proxy, or from a server that is closing, has another form. */
const Unavailable = z.object({ error: z.object({ message: z.string(), code: z.number() }) });

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * The server that `server.json` names, or null if its process is dead. After a crash another program may have the port,
 * and must not be sent the token.
 */
export async function runningServer(home: Home): Promise<z.infer<typeof ServerFile> | null> {
  const text = await readTextFile(home.serverFile, MAX_FILE_BYTES);
  try {
    const server = ServerFile.parse(JSON.parse(text ?? ''));
    return isAlive(server.pid) ? server : null;
  } catch {
    // A missing or half-written file names no server. The next `serve` writes a new one.
    return null;
  }
}

async function serverUrl(home: Home, env: NodeJS.ProcessEnv): Promise<string> {
  const given = env.COUNTERSIGN_URL;
  if (given && !HttpUrl.safeParse(given).success)
    throw new Refusal('invalid', `COUNTERSIGN_URL is "${given}". Give an address such as http://127.0.0.1:4717.`);
  const url = given || (await runningServer(home))?.url;
  if (!url) throw new Unreachable(`No server is running for ${home.root}. Start one with "countersign serve".`);
  return url.replace(/\/+$/, '');
}

const originOf = (url: string): string => new URL(url).origin.replace(/\/\/localhost(?=:|$)/, '//127.0.0.1');

/** The home's admin token goes to the home's own server alone. Whoever runs another would get admin rights here. */
async function adminTokenFor(url: string, home: Home): Promise<string | null> {
  const own = await runningServer(home);
  if (own && originOf(own.url) === originOf(url)) return readTextFile(home.token, MAX_FILE_BYTES);
  const cure = `Set COUNTERSIGN_TOKEN to a token that ${url} issued.`;
  if (!own) throw new Unreachable(`No server is running for ${home.root}, so its token is not sent. ${cure}`);
  throw new Refusal('unauthorized', `The token in ${home.token} is sent only to ${own.url}. ${cure}`);
}

export async function findServer(home: Home, env: NodeJS.ProcessEnv): Promise<ServerAddress> {
  const url = await serverUrl(home, env);
  const token = (env.COUNTERSIGN_TOKEN || (await adminTokenFor(url, home)))?.trim();
  if (!token) throw new Refusal('unauthorized', `There is no token in ${home.token}. Set COUNTERSIGN_TOKEN to one.`);
  if (/[^ -~]/.test(token))
    throw new Refusal('unauthorized', 'The token holds characters that no token has. Copy it again.');
  return { url, token };
}

async function explainReply(url: string, response: Response): Promise<Error | null> {
  if (response.status === 401)
    return new Refusal('unauthorized', `${url} did not accept the token. Set COUNTERSIGN_TOKEN to one that it issued.`);
  if (response.status >= 502) {
    const body: unknown = await response.json().catch(() => null);
    const reason = Unavailable.safeParse(body).data?.error.message;
    return new Unreachable(reason ?? `${url} is not ready (HTTP ${response.status}). Try again soon.`);
  }
  if (!response.headers.get('content-type')?.includes('json'))
    return new Refusal('invalid', `${url} does not answer like Countersign. Check COUNTERSIGN_URL.`);
  if (response.ok) return null;
  // A request that is refused before it reaches tRPC, such as for a foreign Host header, gets a REST error body.
  const refusal = z.object({ message: z.string() }).safeParse(await response.clone().json());
  return refusal.success ? new Refusal('invalid', refusal.data.message) : null;
}

/** Waits for the whole reply for as long as the server is not frozen. */
async function fetchFrom(url: string, input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const frozen = new AbortController();
  const endWatch = watchForFreeze(url, () => frozen.abort());
  const signal = init?.signal ? AbortSignal.any([init.signal, frozen.signal]) : frozen.signal;
  try {
    const response = await fetch(input, { ...init, signal });
    return new Response(response.body && (await response.arrayBuffer()), response);
  } catch (error) {
    if (frozen.signal.aborted) {
      const later = init?.method === 'POST' ? ' It may yet carry out this request.' : '';
      throw new Unreachable(`The server at ${url} is not answering.${later} Run "countersign doctor" on its machine.`);
    }
    const { code, message } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new Unreachable(`No server answers at ${url} (${code ?? message}). Start one with "countersign serve".`);
  } finally {
    endWatch();
  }
}

export function connect({ url, token }: ServerAddress): Api {
  const send = async (input: string | URL | Request, init?: RequestInit): Promise<Response> => {
    const response = await fetchFrom(url, input, init);
    const failure = await explainReply(url, response);
    if (failure) throw failure;
    return response;
  };
  return createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${url}/trpc`, headers: { authorization: `Bearer ${token}` }, fetch: send })],
  });
}

/** Whether trying again later could help: the server gave no answer, or broke off in the middle of one. */
export function isOutage(error: unknown): boolean {
  if (!isTRPCClientError(error)) return error instanceof Unreachable;
  return error.cause instanceof Refusal ? error.cause instanceof Unreachable : !error.data;
}
