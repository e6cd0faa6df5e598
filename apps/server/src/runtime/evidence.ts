import type { Diff } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import { type Evidence, HOUSE_RULE_FILES } from '../core/briefs/evidence.ts';
import { DUTIES } from '../core/duties/index.ts';
import type { RunRecord } from '../core/model/run.ts';
import type { AgentStep } from '../core/model/steps.ts';
import { matches } from '../workspace/globs.ts';
import type { Repositories } from '../workspace/repositories.ts';

/** Commits never change, so what was read stays true. Only a few readings are kept, as a diff can be large. */
const recentReadings = <Value extends object>(): LRUCache<string, Value, () => Promise<Value>> =>
  new LRUCache({ max: 16, ignoreFetchAbort: true, fetchMethod: (_key, _stale, { context: read }) => read() });

/** Reads from git what a brief needs. Every lens and seat of one head shares the reading. */
export class EvidenceReader {
  private readonly diffs = recentReadings<Diff>();
  private readonly rules = recentReadings<Record<string, string>>();

  constructor(private readonly repositories: Repositories) {}

  diff(repo: string, from: string, to: string): Promise<Diff> {
    return this.diffs.forceFetch(`${repo}\0${from}\0${to}`, { context: () => this.repositories.diff(repo, from, to) });
  }

  async gather(run: RunRecord, step: AgentStep): Promise<Evidence> {
    const { repo, base } = run;
    const wanted = DUTIES[step.order.role].evidenceWanted(run, step);
    const [diff, since, houseRules] = await Promise.all([
      wanted.diffFrom === null ? null : this.diff(repo, wanted.diffFrom, step.head),
      wanted.sinceFrom === null ? null : this.diff(repo, wanted.sinceFrom, step.head),
      wanted.houseRules
        ? this.rules.forceFetch(`${repo}\0${base}`, {
            context: () => this.repositories.readFiles(repo, base, HOUSE_RULE_FILES),
          })
        : {},
    ]);
    return {
      diff,
      since,
      houseRules,
      isTestFile: (path) => matches(path, run.settings.testFiles),
    };
  }
}
