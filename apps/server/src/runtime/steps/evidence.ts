import type { Diff, Lesson } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { LRUCache } from 'lru-cache';
import { baseMovedSince, type Evidence, type EvidenceWanted, type IncomingCommit } from '../../core/briefs/evidence.ts';
import { shownHouseRules } from '../../core/briefs/house-rules.ts';
import { DUTIES } from '../../core/duties/index.ts';
import type { ChangeOutline } from '../../core/model/change-outline.ts';
import { quoted } from '../../core/model/lessons.ts';
import { type RunRecord, sameRepository } from '../../core/model/run.ts';
import type { AgentStep, Step } from '../../core/model/steps.ts';
import { isRuleFile } from '../../core/patterns/check-files.ts';
import { kindOfPath } from '../../core/patterns/path-kinds.ts';
import { probedCommand } from '../../core/policy/gate.ts';
import { lessonsToGive } from '../../core/policy/lesson-use.ts';
import { unprobedChecks } from '../../core/policy/proof.ts';
import { changesCheckScript, findCheckScripts } from '../../execution/proof/check-scripts.ts';
import { changesTestSettings } from '../../execution/proof/settings-changes.ts';
import type { TestScripts } from '../../execution/proof/test-scripts.ts';
import type { Home } from '../../home.ts';
import { matches } from '../../workspace/files/globs.ts';
import { outlineChange } from '../../workspace/history/change-outline.ts';
import { changedRules, readAllRules, readHouseRules } from '../../workspace/history/house-rules.ts';
import type { ReadVersions } from '../../workspace/history/manifest-parts.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';
import { readCheckLog } from './check-log.ts';

type Conflict = NonNullable<EvidenceWanted['conflict']>;

/** Commits never change, so what was read stays true. Only a few readings are kept, as a diff can be large. */
const recentReadings = <Value extends object>(): LRUCache<string, Value, () => Promise<Value>> =>
  new LRUCache({ max: 16, ignoreFetchAbort: true, fetchMethod: (_key, _stale, { context: read }) => read() });

/** Reads from git and from transcripts what a brief needs. Every lens and seat of one head shares the reading. */
export class EvidenceReader {
  private readonly diffs = recentReadings<Diff>();
  private readonly ruleFiles = recentReadings<string[]>();
  private readonly rules = recentReadings<Record<string, string>>();
  private readonly checkScripts = recentReadings<TestScripts>();

  constructor(
    private readonly repositories: Repositories,
    private readonly home: Home,
    private readonly findRun: (id: string) => RunRecord | null,
    private readonly lessonsOf: (run: RunRecord) => Promise<Lesson[]>,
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
    const houseRules = wanted.houseRules ? await this.houseRules(run, diff, wanted.plannedFiles ?? []) : {};
    const lessons = wanted.lessons ? await this.lessonsOf(run) : [];
    return {
      diff,
      since,
      checkLog: wanted.checkLog && (await readCheckLog(this.home, run.id, wanted.checkLog)),
      houseRules,
      lessons: wanted.lessons ? lessonsToGive(lessons, shownHouseRules(houseRules)).map(quoted) : [],
      incoming: wanted.conflict ? await this.incoming(run, wanted.conflict) : [],
      isTestFile: (path) => matches(path, run.settings.testFiles),
    };
  }

  /** The review that follows needs the same diff, so reading it here costs no more. */
  async outline(run: RunRecord, { base, head }: Step): Promise<ChangeOutline> {
    const { repo, folder, settings, request } = run;
    const textAt = async (commit: string, path: string): Promise<string> =>
      (await this.repositories.readFiles(repo, commit, [path]))[path] ?? '';
    // A task that was given in a subfolder may name its scope from there.
    const scope = (request.scope ?? []).flatMap((path) => (folder ? [path, `${folder}/${path}`] : path));
    const readVersions: ReadVersions = (path) => Promise.all([textAt(base, path), textAt(head, path)]);
    const checks = unprobedChecks(run);
    const findScripts = (): Promise<TestScripts> =>
      this.checkScripts.forceFetch([repo, base, ...checks].join('\0'), {
        context: async () => findCheckScripts(checks, await this.repositories.filesAt(repo, base)),
      });
    const isTest = (path: string): boolean => kindOfPath(path, matches(path, settings.testFiles)) === 'test';
    return outlineChange(
      await this.diff(repo, base, head),
      { testFiles: settings.testFiles, scope, isProbed: probedCommand(run) !== null },
      {
        readVersions,
        changesCheckScript: async (path) => checks.length > 0 && changesCheckScript(path, findScripts, readVersions),
        changesTestSettings: (path) => changesTestSettings(path, readVersions),
        baseHasTests: async () => (await this.repositories.listFiles(repo, base)).some(isTest),
        changedRules: async (files) =>
          changedRules(await this.allRules(repo, base), files, (paths) =>
            this.repositories.readFiles(repo, head, paths),
          ),
      },
    );
  }

  /** Null too if git has lost the commit that was last reviewed, as it may after a person has amended that. */
  private async since(run: RunRecord, from: string, to: string): Promise<Diff | null> {
    const { repo, base } = run;
    if (baseMovedSince(run, from)) return this.repositories.resolution(repo, from, base, to);
    return this.diff(repo, from, to).catch(async (error) => {
      if (await this.repositories.hasCommit(repo, from)) throw error;
      return null;
    });
  }

  private async incoming(run: RunRecord, { ours, theirs, paths }: Conflict): Promise<IncomingCommit[]> {
    const messages = await this.repositories.messages(run.repo, ours, theirs, paths);
    return messages.map((message) => {
      const id = /^Countersign-Run: (\S+)$/m.exec(message)?.[1];
      const other = id === undefined ? null : this.findRun(id);
      return {
        message: clip(message.replace(/^Countersign-\w+: .*$/gm, '').trim(), 2000),
        task: other && other.id !== run.id && sameRepository(other, run) ? clip(other.request.task, 4000) : null,
      };
    });
  }

  private ruleFilesAt(repo: string, base: string): Promise<string[]> {
    return this.ruleFiles.forceFetch(`${repo}\0${base}`, {
      context: async () => (await this.repositories.listFiles(repo, base)).filter(isRuleFile),
    });
  }

  private allRules(repo: string, base: string): Promise<Record<string, string>> {
    return this.rules.forceFetch(`${repo}\0${base}`, {
      context: async () =>
        readAllRules(await this.ruleFilesAt(repo, base), (paths) => this.repositories.readFiles(repo, base, paths)),
    });
  }

  async houseRules(
    { repo, base }: Pick<RunRecord, 'repo' | 'base'>,
    diff: Diff | null,
    planned: string[],
  ): Promise<Record<string, string>> {
    const { repositories } = this;
    const ruleFiles = await this.ruleFilesAt(repo, base);
    const changed = diff?.files.flatMap(({ path, oldPath }) => (oldPath === null ? path : [path, oldPath])) ?? [];
    return this.rules.forceFetch(`${repo}\0${base}\0${diff?.from}\0${diff?.to}\0${planned}`, {
      context: () =>
        readHouseRules(ruleFiles, [...changed, ...planned], (paths) => repositories.readFiles(repo, base, paths)),
    });
  }
}
