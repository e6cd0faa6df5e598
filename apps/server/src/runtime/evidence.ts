import type { Diff } from '@countersign/shared';
import { type Evidence, evidenceWanted, HOUSE_RULE_FILES } from '../core/briefs/evidence.ts';
import type { RunRecord } from '../core/model/run.ts';
import type { AgentStep } from '../core/model/steps.ts';
import { matches } from '../workspace/globs.ts';
import type { Repositories } from '../workspace/repositories.ts';

/** Commits never change, so what was read stays true. Only the latest few are kept, as a diff can be large. */
class Recent<Value> {
  private readonly entries = new Map<string, Promise<Value>>();

  constructor(private readonly size: number) {}

  get(key: string, read: () => Promise<Value>): Promise<Value> {
    const known = this.entries.get(key);
    if (known) return known;
    const reading = read();
    this.entries.set(key, reading);
    // The caller gets the failure; here it is only forgotten, so that the next caller tries again.
    reading.catch(() => this.entries.delete(key));
    const [oldest] = this.entries.keys();
    if (oldest !== undefined && this.entries.size > this.size) this.entries.delete(oldest);
    return reading;
  }
}

/** Reads from git what a brief needs. Every lens and seat of one head shares the reading. */
export class EvidenceReader {
  private readonly diffs = new Recent<Diff>(16);
  private readonly rules = new Recent<Record<string, string>>(16);

  constructor(private readonly repositories: Repositories) {}

  diff(repo: string, from: string, to: string): Promise<Diff> {
    return this.diffs.get(`${repo}\0${from}\0${to}`, () => this.repositories.diff(repo, from, to));
  }

  async gather(run: RunRecord, step: AgentStep): Promise<Evidence> {
    const { repo, base } = run;
    const wanted = evidenceWanted(run, step);
    const [diff, since, houseRules] = await Promise.all([
      wanted.diffFrom === null ? null : this.diff(repo, wanted.diffFrom, step.head),
      wanted.sinceFrom === null ? null : this.diff(repo, wanted.sinceFrom, step.head),
      wanted.houseRules
        ? this.rules.get(`${repo}\0${base}`, () => this.repositories.readFiles(repo, base, HOUSE_RULE_FILES))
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
