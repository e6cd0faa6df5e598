import type { Diff } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import { baseMovedSince, type Evidence } from '../core/briefs/evidence.ts';
import { DUTIES } from '../core/duties/index.ts';
import type { RunRecord } from '../core/model/run.ts';
import type { AgentStep } from '../core/model/steps.ts';
import type { Home } from '../home.ts';
import { matches } from '../workspace/globs.ts';
import { isRuleFile, readHouseRules } from '../workspace/house-rules.ts';
import type { Repositories } from '../workspace/repositories.ts';
import { readCheckLog } from './check-log.ts';

/** Commits never change, so what was read stays true. Only a few readings are kept, as a diff can be large. */
const recentReadings = <Value extends object>(): LRUCache<string, Value, () => Promise<Value>> =>
  new LRUCache({ max: 16, ignoreFetchAbort: true, fetchMethod: (_key, _stale, { context: read }) => read() });

/** Reads from git and from transcripts what a brief needs. Every lens and seat of one head shares the reading. */
export class EvidenceReader {
  private readonly diffs = recentReadings<Diff>();
  private readonly ruleFiles = recentReadings<string[]>();
  private readonly rules = recentReadings<Record<string, string>>();

  constructor(
    private readonly repositories: Repositories,
    private readonly home: Home,
  ) {}

  diff(repo: string, from: string, to: string): Promise<Diff> {
    return this.diffs.forceFetch(`${repo}\0${from}\0${to}`, { context: () => this.repositories.diff(repo, from, to) });
  }

  async gather(run: RunRecord, step: AgentStep): Promise<Evidence> {
    const wanted = DUTIES[step.order.role].evidenceWanted(run, step);
    const [diff, since] = await Promise.all([
      wanted.diffFrom === null ? null : this.diff(run.repo, wanted.diffFrom, step.head),
      wanted.sinceFrom === null ? null : this.since(run, wanted.sinceFrom, step.head),
    ]);
    return {
      diff,
      since,
      houseRules: wanted.houseRules ? await this.houseRules(run, diff) : {},
      checkLog: wanted.checkLog && (await readCheckLog(this.home, run.id, wanted.checkLog)),
      isTestFile: (path) => matches(path, run.settings.testFiles),
    };
  }

  private since(run: RunRecord, from: string, to: string): Promise<Diff | null> {
    const { repo, base } = run;
    return baseMovedSince(run, from) ? this.repositories.resolution(repo, from, base, to) : this.diff(repo, from, to);
  }

  private async houseRules({ repo, base }: RunRecord, diff: Diff | null): Promise<Record<string, string>> {
    const { repositories } = this;
    const ruleFiles = await this.ruleFiles.forceFetch(`${repo}\0${base}`, {
      context: async () => (await repositories.listFiles(repo, base)).filter(isRuleFile),
    });
    const changed = diff?.files.flatMap(({ path, oldPath }) => (oldPath === null ? path : [path, oldPath])) ?? [];
    return this.rules.forceFetch(`${repo}\0${base}\0${diff?.from}\0${diff?.to}`, {
      context: () => readHouseRules(ruleFiles, changed, (paths) => repositories.readFiles(repo, base, paths)),
    });
  }
}
