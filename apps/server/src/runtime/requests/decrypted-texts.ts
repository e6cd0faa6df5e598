import { LRUCache } from 'lru-cache';
import type { Submission } from '../../core/model/run.ts';
import { secretsInFile } from '../../execution/secret-values.ts';
import type { Decrypted } from '../control-plane.ts';
import type { Runtime } from '../runtime.ts';

/** Past this, searching every answer for them would hold the server up. */
const MAX_TEXTS = 5000;
/** As in `name = "value",` and `- name: value`. */
const VALUE = /^[^=:]*[=:]\s*["']?(.*?)["']?,?$/;

/** What a run's agents and checks may have read in git-crypt's files, and so may have quoted. */
export class DecryptedTexts {
  private readonly places: LRUCache<string, Pick<Submission, 'repo' | 'seesDecrypted'>>;
  private readonly ofCommits = new LRUCache<string, string[], string>({
    max: 1000,
    ignoreFetchAbort: true,
    fetchMethod: (commit, _stale, { context: repo }) => this.read(repo, commit),
  });
  private readonly ofHeads = new LRUCache<string, string[]>({ max: 1000 });

  constructor(private readonly runtime: Pick<Runtime, 'store' | 'runs' | 'repositories'>) {
    const { store } = runtime;
    this.places = new LRUCache({
      max: 1000,
      memoMethod(name): Pick<Submission, 'repo' | 'seesDecrypted'> {
        const { repo = '', seesDecrypted } = store.log.submissionOf(store.runs.resolve(name)) ?? {};
        return { repo, seesDecrypted };
      },
    });
  }

  /** The same list for as long as the run has the same head. */
  async of(name: string): Promise<Decrypted> {
    const { store, runs, repositories } = this.runtime;
    const { repo, seesDecrypted } = this.places.memo(name);
    if (!repositories.isUnlocked(repo)) return seesDecrypted ? 'unknown' : null;
    const { id, base, head, work } = runs.abridged(store.runs.resolve(name));
    const known = this.ofHeads.get(`${id} ${base} ${head}`);
    if (known) return known;
    const texts = new Set<string>();
    for (const commit of new Set([base, ...work.heads.flatMap((each) => [each.base, each.head])])) {
      // As when git has pruned the commit of a branch that was deleted.
      const found = await this.ofCommits.forceFetch(commit, { context: repo }).catch(() => null);
      for (const text of found ?? []) texts.add(text);
      if (!found || texts.size > MAX_TEXTS) return 'unknown';
    }
    const list = [...texts];
    this.ofHeads.set(`${id} ${base} ${head}`, list);
    return list;
  }

  private async read(repo: string, commit: string): Promise<string[]> {
    const files = await this.runtime.repositories.encryptedLines(repo, commit);
    const texts = [...files].flatMap(([path, lines]) => [
      ...[...lines].flatMap((line) => [line, VALUE.exec(line)?.[1] ?? line]),
      ...secretsInFile(path, [...lines].join('\n')).map(({ value }) => value),
    ]);
    return [...new Set(texts)].slice(0, MAX_TEXTS + 1);
  }
}
