import type { z } from 'zod';
import { unlessAborted } from '../../abort.ts';
import { type GitHubClient, hasStatus } from './client.ts';
import type { Remote } from './remote.ts';
import { Permission, Repository } from './schemas.ts';

type Fields = Record<string, unknown>;

const ROOT = '/repos/{owner}/{repo}';

/** One repository on GitHub. Paths are relative to `/repos/{owner}/{repo}`. */
export class HostedRepository {
  constructor(
    private readonly client: GitHubClient,
    readonly remote: Remote,
    private readonly signal?: AbortSignal,
  ) {}

  /** Identifies the repository, whichever clone it is reached from. */
  get key(): string {
    const { owner, name } = this.remote.address;
    return `${this.remote.site.host}/${owner}/${name}`.toLowerCase();
  }

  get<T>(path: string, fields: Fields, schema: z.ZodType<T>): Promise<T> {
    return unlessAborted(this.signal, () => this.client.get(ROOT + path, this.withRepository(fields), schema));
  }

  list<T>(path: string, fields: Fields, page: z.ZodType<T[]>): Promise<T[]> {
    return unlessAborted(this.signal, () => this.client.list(ROOT + path, this.withRepository(fields), page));
  }

  async write<T>(
    method: 'POST' | 'PATCH' | 'PUT' | 'DELETE',
    path: string,
    fields: Fields,
    schema: z.ZodType<T>,
  ): Promise<T> {
    this.signal?.throwIfAborted();
    return this.client.write(`${method} ${ROOT}${path}`, this.withRepository(fields), schema);
  }

  /** The query gets the variables `$owner` and `$repo` as well. */
  query<T>(query: string, variables: Fields, schema: z.ZodType<T>): Promise<T> {
    return this.client.query(query, this.withRepository(variables), schema);
  }

  tail(path: string, fields: Fields, length: number): Promise<string> {
    return unlessAborted(this.signal, () => this.client.tail(ROOT + path, this.withRepository(fields), length));
  }

  describe(): Promise<z.infer<typeof Repository>> {
    return this.get('', {}, Repository);
  }

  /** A review's `author_association` will not do: a member of the organisation may have read access only. */
  async isWritableBy(username: string): Promise<boolean> {
    try {
      const { permission } = await this.get('/collaborators/{username}/permission', { username }, Permission);
      return permission === 'admin' || permission === 'write';
    } catch (error) {
      if (hasStatus(error, 404)) return false;
      throw error;
    }
  }

  private withRepository(fields: Fields): Fields {
    return { ...fields, owner: this.remote.address.owner, repo: this.remote.address.name };
  }
}
