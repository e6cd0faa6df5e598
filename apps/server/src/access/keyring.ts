import { EventEmitter } from 'node:events';
import { Refusal, refusalOfField } from '../core/model/refusal.ts';
import type { Stamp, TokenRow, TokenStore } from '../store/tokens.ts';
import type { Identity, TokenView } from './schemas.ts';
import { hashOf, newSecret } from './secrets.ts';

const SESSION_SECONDS = 30 * 24 * 60 * 60;

const ADMIN: Identity = { name: 'admin', role: 'admin' };

export interface Credential {
  kind: 'token' | 'session';
  secret: string;
}

const viewOf = ({ name, role, repos, createdBy, createdAt }: TokenRow): TokenView => ({
  name,
  role,
  repos,
  createdBy,
  createdAt,
});
const now = (): string => new Date().toISOString();

/** Knows whose each credential is. Emits `withdrawn` when one has stopped being valid. */
export class Keyring extends EventEmitter<{ withdrawn: [] }> {
  readonly #adminHash: string;

  constructor(
    private readonly store: TokenStore,
    adminToken: string,
    private readonly latestSeq: () => number,
  ) {
    super();
    this.#adminHash = hashOf(adminToken);
  }

  identify({ kind, secret }: Credential): Identity | undefined {
    const hash = kind === 'token' ? hashOf(secret) : this.store.tokenHashOfSession(hashOf(secret), now());
    if (hash === undefined) return undefined;
    if (hash === this.#adminHash) return ADMIN;
    const row = this.store.withHash(hash);
    return row && { name: row.name, role: row.role };
  }

  list(): TokenView[] {
    return this.store.all().map(viewOf);
  }

  /** Gives the secret, which is kept nowhere. */
  create({ name, role }: Identity, by: string, repos: string[] = []): string {
    const secret = newSecret();
    if (name === ADMIN.name || !this.store.add({ name, role, repos, hash: hashOf(secret) }, this.#stamp(by))) {
      throw refusalOfField('name', `There is already a token named "${name}". Choose another name.`, 'conflict');
    }
    return secret;
  }

  revoke(name: string, by: string): TokenView {
    if (name === ADMIN.name) {
      throw new Refusal(
        'conflict',
        'The token "admin" cannot be revoked. To replace it, delete the file `token` or change COUNTERSIGN_TOKEN, and restart the server.',
      );
    }
    const row = this.store.remove(name, this.#stamp(by));
    if (!row) throw new Refusal('not_found', `There is no token named "${name}".`);
    this.emit('withdrawn');
    return viewOf(row);
  }

  /** Called at the start. Gives the names of the tokens that a restored database would have brought back. */
  revokeRestored(): string[] {
    return this.store.removeUnlisted(this.#stamp('countersign:restore'));
  }

  /**
   * A checkout's own settings decide what runs and how it is reviewed, so an agent may not choose one freely. A token
   * that was made without any keeps to the first that it names.
   */
  requireRepository({ name }: Identity, repo: string, doing = 'submit to'): void {
    const repos = this.store.all().find((token) => token.name === name)?.repos;
    if (repos?.length === 0) this.store.setRepos(name, [repo]);
    else if (!repos?.includes(repo))
      throw new Refusal('forbidden', `The token "${name}" may not ${doing} ${repo}. An admin can make one that may.`);
  }

  /** Gives the session's secret, so that the browser never keeps the token itself. */
  openSession(token: string): string {
    const secret = newSecret();
    const expiresAt = new Date(Date.now() + SESSION_SECONDS * 1000).toISOString();
    this.store.addSession({ hash: hashOf(secret), tokenHash: hashOf(token), expiresAt }, now());
    return secret;
  }

  closeSession(secret: string): void {
    if (!this.identify({ kind: 'session', secret })) return;
    this.store.removeSession(hashOf(secret));
    this.emit('withdrawn');
  }

  #stamp(by: string): Stamp {
    return { by, at: now(), seq: this.latestSeq() };
  }
}
