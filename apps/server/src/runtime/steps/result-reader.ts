import type { Logger } from 'pino';
import { readLessons } from '../../core/answers/lessons.ts';
import type { HeadReadings } from '../../core/commands/results.ts';
import type { Readings } from '../../core/decision/decide.ts';
import type { ChangeOutline } from '../../core/model/change-outline.ts';
import type { StepKey } from '../../core/model/jobs.ts';
import type { LessonScope } from '../../core/model/lessons.ts';
import type { StepResult } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { Step } from '../../core/model/steps.ts';
import { outlineAtHead } from '../../core/policy/flags/change.ts';
import { type NextHead, nextHeadOf, phaseHistory } from '../../core/policy/plans/phase-history.ts';
import type { RunWithSecrets } from '../../execution/secrets.ts';
import type { KnownSecrets } from '../../workspace/commits/guard.ts';
import type { Repositories } from '../../workspace/history/repositories.ts';
import type { ActiveRuns } from '../active-runs.ts';
import type { EvidenceReader } from './evidence.ts';
import { readNewHead } from './new-head.ts';

interface ResultReaderParts {
  runs: ActiveRuns;
  evidence: EvidenceReader;
  repositories: Repositories;
  log: Logger;
  secretsOf(run: RunWithSecrets): Promise<KnownSecrets>;
  lessonScope(run: RunRecord): Promise<LessonScope>;
  openStep(key: StepKey): { run: RunRecord; step: Step } | null;
  followBranchDuring(key: StepKey): Promise<void>;
}

/** The head that a result reports, if that may hold commits which Countersign did not make. */
function foreignHeadOf(result: StepResult): string | null {
  if (result.kind === 'agent' || result.kind === 'commit')
    return result.commit?.broughtCommits ? result.commit.head : null;
  return result.kind === 'release' || (result.kind === 'prepare' && result.head !== result.base) ? result.head : null;
}

/** Reads what the core must know beside a step's result, and cannot look up itself. It never rejects. */
export class ResultReader {
  constructor(private readonly parts: ResultReaderParts) {}

  /** Null if there is nothing to read, so that the result can be stored at once. */
  read(key: StepKey, result: StepResult): Promise<Readings> | null {
    const head = this.headToRead(key, result);
    const isVerdict =
      ['verify', 'prove', 'reproduce', 'scan', 'combine'].includes(result.kind) ||
      (result.kind === 'agent' && result.commit === null);
    const lessons =
      result.kind === 'agent' && result.exit === 'completed' && !isVerdict ? readLessons(result.answer) : [];
    if (head !== null || lessons.length > 0) return this.readWork(key, head, result, lessons);
    return isVerdict ? this.readVerdict(key) : null;
  }

  /** Null unless it may hold someone else's commits, or a task's gate needs more than the commit's own list. */
  private headToRead(key: StepKey, result: StepResult): NextHead | null {
    const foreign = foreignHeadOf(result);
    const commit = 'commit' in result ? result.commit : null;
    const found = commit && this.parts.openStep(key);
    if (!commit || !found) return foreign === null ? null : { head: foreign, personsHead: undefined };
    const next = nextHeadOf(found.run, found.step, commit);
    return foreign !== null || phaseHistory(found.run, next) ? next : null;
  }

  /** A repository that cannot be read must not cost the result, and the run's next step says what is wrong with it. */
  private async inspectHead(key: StepKey, head: NextHead, result: StepResult): Promise<HeadReadings> {
    try {
      const run = this.parts.runs.get(key.runId);
      return await readNewHead(this.parts.repositories, run, head, foreignHeadOf(result) !== null);
    } catch (error) {
      this.parts.log.error({ err: error, ...key }, "A run's new head could not be compared with its base branch");
      return {};
    }
  }

  private async readWork(
    key: StepKey,
    head: NextHead | null,
    result: StepResult,
    lessons: string[],
  ): Promise<Readings> {
    const ofHead = head === null ? {} : await this.inspectHead(key, head, result);
    return { ...ofHead, lessons: lessons.length > 0 ? await this.proposals(key, lessons) : undefined };
  }

  /** The runner has scrubbed the answer, but escapes and hidden characters could have disguised a secret there. */
  private async proposals(key: StepKey, lessons: string[]): Promise<Readings['lessons']> {
    try {
      const run = this.parts.runs.get(key.runId);
      const { scrub } = await this.parts.secretsOf(run);
      return { texts: lessons.map(scrub), scope: await this.parts.lessonScope(run) };
    } catch (error) {
      this.parts.log.error({ err: error, ...key }, "A writer's lessons could not be read, and are left out");
      return undefined;
    }
  }

  private async readVerdict(key: StepKey): Promise<Readings> {
    const outline = await this.outlineIfChecked(key);
    // A verdict may make the run ready, which it must not become on a head that its branch has left.
    await this.parts.followBranchDuring(key);
    return { outline };
  }

  /** As with `inspectHead`, a failure must not cost the result. */
  private async outlineIfChecked(key: StepKey): Promise<ChangeOutline | undefined> {
    try {
      const found = this.parts.openStep(key);
      if (!found) return undefined;
      const { run, step } = found;
      // A head that 0.1.0 checked has none yet.
      const isDue = step.order.kind === 'verify' || (step.order.kind === 'prove' && !outlineAtHead(run));
      return isDue ? await this.parts.evidence.outline(run, step) : undefined;
    } catch (error) {
      this.parts.log.error({ err: error, ...key }, "A run's changed files could not be read for its flags");
      return undefined;
    }
  }
}
