import { setTimeout as sleep } from 'node:timers/promises';
import { clip, oneLine } from '@countersign/shared/wording';
import { request } from '@octokit/request';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { type Fetch, fetchThroughProxy } from '../../proxy.ts';
import { type ForgeOptions, RateLimited, TransientFailure } from '../forge.ts';
import { TransferError } from '../remote-output.ts';
import type { GitHubToken } from './token.ts';

type Fields = Record<string, unknown>;
type Headers = Record<string, string | number | undefined>;
interface Reply {
  status: number;
  headers: Headers;
  data: unknown;
}
interface CachedReply<T> {
  value: T;
  etag: Headers[string];
  hasNext: boolean;
}

const API_VERSION = '2022-11-28';
const TIMEOUT_MS = 30_000;
const RETRY_AFTER_MS = [250, 1000];
const PAGE_SIZE = 100;
const MAX_PAGES = 100;
const CACHED_REPLIES = 5000;
/** After a secondary rate limit that names no time, GitHub asks clients to wait a minute, and longer if it recurs. */
const SECONDARY_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

const ADVICE: Record<number, string> = {
  401: ' Check the token.',
  403: " Check the token's permissions.",
  404: ' Either it does not exist, or the token may not see it.',
};

export class GitHubError extends Error {
  constructor(
    message: string,
    /** Null if no usable reply came. */
    readonly status: number | null,
    /** The reply's body. */
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof GitHubError && error.status !== null && statuses.includes(error.status);

const isOutage = (error: unknown): error is Error =>
  error instanceof TransferError ? error.isOutage : error instanceof GitHubError && (error.status ?? 500) >= 500;

/**
 * Repeats the whole of `work` after a server error or a lost connection. A single request is never repeated, since one
 * whose reply was lost may have taken effect: `work` must check what exists before it creates anything.
 * An outage that outlasts these few tries is thrown as a `TransientFailure`.
 */
export async function withRetries<T>(work: () => Promise<T>): Promise<T> {
  for (const pause of RETRY_AFTER_MS) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error)) throw error;
      await sleep(pause);
    }
  }
  return work().catch((error) => Promise.reject(isOutage(error) ? new TransientFailure(error.message) : error));
}

export function errorMessageIn(data: unknown): string {
  const { message, errors } = (data ?? {}) as { message?: unknown; errors?: unknown };
  const details = Array.isArray(errors) ? errors.map((error) => error?.message ?? error) : [];
  const words = [message, ...details].filter((part) => typeof part === 'string').join(': ');
  return clip(oneLine(words), 500).replace(/\.$/, '');
}

/** GitHub's REST API, with conditional requests, paging and both kinds of rate limit. */
export class GitHubClient {
  private readonly cache = new LRUCache<string, CachedReply<unknown>>({ max: CACHED_REPLIES });
  private blockedUntil = { wall: 0, running: 0 };
  private limitsInARow = 0;
  private readonly fetch: Fetch;

  constructor(
    private readonly forgeOptions: ForgeOptions,
    private readonly token: GitHubToken,
  ) {
    this.fetch = fetchThroughProxy(forgeOptions.env);
  }

  async get<T>(path: string, parameters: Fields, schema: z.ZodType<T>): Promise<T> {
    return (await this.read(path, parameters, schema)).value;
  }

  async list<T>(path: string, parameters: Fields, page: z.ZodType<T[]>): Promise<T[]> {
    const items: T[] = [];
    for (let number = 1; number <= MAX_PAGES; number++) {
      const { value, hasNext } = await this.read(path, { ...parameters, per_page: PAGE_SIZE, page: number }, page);
      items.push(...value);
      // A full page is still "not modified" once a page is added after it, so its cached `hasNext` may be wrong.
      if (!hasNext && value.length < PAGE_SIZE) return items;
    }
    throw new Error(
      `GitHub lists more than ${MAX_PAGES * PAGE_SIZE} items at ${this.nameOf(`GET ${path}`, parameters)}.`,
    );
  }

  async write<T>(route: string, parameters: Fields, schema: z.ZodType<T>): Promise<T> {
    return this.parse(route, parameters, schema, await this.send(route, parameters));
  }

  /** GraphQL is at /graphql on github.com, and at /api/graphql beside /api/v3 on Enterprise Server. */
  async query<T>(query: string, variables: Fields, schema: z.ZodType<T>): Promise<T> {
    const route = `POST ${this.forgeOptions.settings().apiUrl.replace(/(\/v3)?\/*$/, '')}/graphql`;
    const reply = await this.send(route, { query, variables });
    const errorMessage = errorMessageIn(reply.data);
    if (errorMessage) throw new GitHubError(`GitHub answered ${route} with "${errorMessage}".`, reply.status);
    return this.parse(route, {}, schema, reply);
  }

  /** Returns the last `length` characters of a download, which may be of any size. */
  async tail(path: string, parameters: Fields, length: number): Promise<string> {
    const { data } = await this.send(`GET ${path}`, parameters, { parseSuccessResponseBody: false });
    if (!(data instanceof ReadableStream)) return '';
    let text = '';
    for await (const chunk of data.pipeThrough(new TextDecoderStream())) text = (text + chunk).slice(-length);
    return text;
  }

  /** Sends the ETag of the cached reply, because "not modified" costs nothing against the rate limit. */
  private async read<T>(path: string, parameters: Fields, schema: z.ZodType<T>): Promise<CachedReply<T>> {
    const route = `GET ${path}`;
    const key = `${this.forgeOptions.settings().apiUrl} ${this.nameOf(route, parameters)}`;
    const known = this.cache.get(key) as CachedReply<T> | undefined;
    const reply = await this.send(route, { ...parameters, headers: { 'if-none-match': known?.etag } });
    if (known && reply.status === 304) return known;
    const { etag, link } = reply.headers;
    const fresh = {
      value: this.parse(route, parameters, schema, reply),
      etag,
      hasNext: /rel="next"/.test(`${link}`),
    };
    this.cache.set(key, fresh);
    return fresh;
  }

  private parse<T>(route: string, parameters: Fields, schema: z.ZodType<T>, { status, data }: Reply): T {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    // An error page or half a reply will pass, while whole JSON of another shape will not.
    const isGarbled = typeof data !== 'object';
    throw new GitHubError(
      `GitHub's answer to ${this.nameOf(route, parameters)} could not be read.`,
      isGarbled ? null : status,
    );
  }

  private async send(route: string, parameters: Fields, options: Fields = {}): Promise<Reply> {
    if (this.blockedForMs() > 0) throw new RateLimited(Date.now() + this.blockedForMs());
    const reply = await this.sendRaw(route, parameters, options);
    const errorMessage = reply.status < 400 ? '' : errorMessageIn(reply.data);
    this.trackRateLimit(reply, errorMessage);
    if (reply.status < 400) return reply;
    if (reply.status === 401) this.token.forget();
    const answer = `${reply.status}${errorMessage && ` (${errorMessage})`}.${ADVICE[reply.status] ?? ''}`;
    throw new GitHubError(`GitHub answered ${this.nameOf(route, parameters)} with ${answer}`, reply.status, reply.data);
  }

  /** Octokit's errors contain the request and its token, so none of them is passed on. */
  private async sendRaw(route: string, parameters: Fields, options: Fields): Promise<Reply> {
    const { log, settings } = this.forgeOptions;
    const baseUrl = settings().apiUrl.replace(/\/+$/, '');
    const call = request.defaults({
      baseUrl,
      headers: {
        accept: 'application/vnd.github+json',
        authorization: `Bearer ${await this.token.get()}`,
        'user-agent': 'countersign',
        'x-github-api-version': API_VERSION,
      },
      request: { ...options, log, fetch: this.fetch, signal: AbortSignal.timeout(TIMEOUT_MS) },
    });
    try {
      return await call(route, parameters);
    } catch (error) {
      const { response, message } = error as Error & { response?: Reply };
      if (response) return response;
      throw new GitHubError(`GitHub could not be reached at ${baseUrl} (${message || 'no connection'}).`, null);
    }
  }

  private trackRateLimit({ status, headers }: Reply, errorMessage: string): void {
    const now = Date.now();
    // Measured on GitHub's clock, which ours may not agree with.
    const githubNow = Date.parse(`${headers.date}`) || now;
    const untilReset = Number(headers['x-ratelimit-reset']) * 1000 - githubNow;
    const stated = Number(headers['retry-after']) * 1000 || (headers['x-ratelimit-remaining'] === '0' && untilReset);
    const isRefused = status === 429 || (status === 403 && (Boolean(stated) || /rate limit|abuse/i.test(errorMessage)));
    const wait = stated || (isRefused ? SECONDARY_WAIT_MS * 2 ** this.limitsInARow : 0);
    this.limitsInARow = isRefused ? this.limitsInARow + 1 : 0;
    const pause = Math.min(Math.max(wait, 1000), LONGEST_WAIT_MS);
    if (isRefused || (wait > 0 && status < 500))
      this.blockedUntil = { wall: now + pause, running: performance.now() + pause };
    if (isRefused) throw new RateLimited(this.blockedUntil.wall);
  }

  /** The one clock may have been set back, and the other stands still while the machine sleeps. */
  private blockedForMs(): number {
    return Math.min(this.blockedUntil.wall - Date.now(), Math.ceil(this.blockedUntil.running - performance.now()));
  }

  private nameOf(route: string, parameters: Fields): string {
    const { method, url } = request.endpoint(route, { ...parameters, baseUrl: '' });
    return `${method} ${url}`;
  }
}
