// The three probes: which trees to try, and what follows from the outcomes.
import type { Proof } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { lacksOnlyCoverage } from './coverage.ts';
import type { Experiments, Hunk } from './experiments.ts';
import { HEAD, keyOf, type Variant } from './variant.ts';

/** `error`: the shell says that a command is missing. The last three are no answer. */
export interface ProbeOutcome {
  is: 'passed' | 'failed' | 'error' | 'timed_out' | 'setup_failed' | 'refused_host' | 'not_run';
  output: string;
  /** Of tests that came to their end. */
  durationMs?: number;
}

export interface Try {
  variant: Variant;
  /** For the transcript. */
  title: string;
  purpose: 'tests' | 'second_try' | 'hunk';
  /** With `second_try`. */
  firstTryMs?: number;
}

export type Findings = Omit<Proof, 'head' | 'stepId'>;

/** A slow suite leaves time only for a sample of a larger change's hunks, which is no fault of the change. */
export const ENOUGH_HUNKS = 3;

const NO_ANSWER: Partial<Record<ProbeOutcome['is'], string>> = {
  error: 'the command could not start',
  timed_out: 'they did not finish in time',
  setup_failed: 'setup failed',
  refused_host: 'the allow-list refused them a host',
  not_run: 'the time for probes was used up',
};

const fails = ({ is }: ProbeOutcome): boolean => is === 'failed' || is === 'error';
const whyNoAnswer = ({ is }: ProbeOutcome): string => NO_ANSWER[is] ?? 'they fail';

export class Probes {
  private readonly outcomes = new Map<string, ProbeOutcome>();
  private readonly triedTwice = new Set<string>();
  private readonly notes: string[] = [];
  private readonly unanswered: NonNullable<Proof['unanswered']> = [];
  private readonly output = { oldTests: '', newTests: '' };

  constructor(
    private readonly experiments: Experiments,
    /** The trees on which the tests are known to pass. */
    passing: Variant[],
    private readonly run: (attempt: Try) => Promise<ProbeOutcome>,
  ) {
    for (const variant of passing) this.outcomes.set(keyOf(variant), { is: 'passed', output: '' });
  }

  async findings(): Promise<Findings> {
    const { hunks, changedTests, newTests: comparisons, baseHasTests } = this.experiments;
    const head = await this.confirmed(HEAD, 'The commit under its own tests');
    const oldTests = await this.oldTests(head);
    const common = { oldTests, changedTests, output: this.output, notes: this.notes };
    if (head.is !== 'passed') {
      this.notes.push(`The commit's own tests did not pass (${whyNoAnswer(head)}), so they can prove nothing.`);
      const newTests = comparisons.length > 0 ? 'inconclusive' : 'none';
      if (comparisons.length > 0) this.output.newTests = head.output;
      const untried = { total: hunks.length, untried: hunks.length };
      const why: Partial<Findings> = fails(head) ? { failsOwnTests: true } : { unanswered: ['newTests', 'hunks'] };
      return { ...common, ...why, newTests, unnoticed: [], hunks: untried };
    }
    // The commit passes only with what it adds to the tests, and an added file can skip an old test that hangs.
    if (oldTests === 'inconclusive' && baseHasTests) this.unanswered.push('oldTests');
    const newTests = await this.newTests();
    const { noticed, unnoticed } = await this.undoHunks();
    const needsNewCode = newTests === 'unproved' && noticed.some(({ holdsNewTests }) => holdsNewTests);
    if (needsNewCode) this.notes.push('Some new tests are inside new code, so the base has no place for them.');
    return {
      ...common,
      newTests: needsNewCode ? 'proved' : newTests,
      unnoticed: unnoticed.map(({ file, line }) => ({ file, line })),
      hunks: { total: hunks.length, untried: hunks.length - noticed.length - unnoticed.length },
      ...(this.unanswered.length > 0 && { unanswered: this.unanswered }),
    };
  }

  /** No tree is tried again for another probe. */
  private async outcomeOf(variant: Variant, title: string, purpose: Try['purpose'] = 'tests'): Promise<ProbeOutcome> {
    const key = keyOf(variant);
    const outcome = this.outcomes.get(key) ?? (await this.run({ variant, title, purpose }));
    this.outcomes.set(key, outcome);
    return outcome;
  }

  /** A failure counts only after a second try. */
  private async confirmed(variant: Variant, title: string): Promise<ProbeOutcome> {
    const key = keyOf(variant);
    const first = await this.outcomeOf(variant, title);
    if (!fails(first) || this.triedTwice.has(key)) return first;
    const second = await this.run({
      variant,
      title: `${title}, once more`,
      purpose: 'second_try',
      firstTryMs: first.durationMs ?? 0,
    });
    if (second.is === 'passed') this.notes.push(`${title} failed once, and passed the second time.`);
    const outcome = fails(second) ? second : { ...second, output: first.output };
    this.triedTwice.add(key);
    this.outcomes.set(key, outcome);
    return outcome;
  }

  private inconclusive(note: string): 'inconclusive' {
    this.notes.push(note);
    return 'inconclusive';
  }

  private async oldTests(head: ProbeOutcome): Promise<Proof['oldTests']> {
    const { oldTests, base, baseHasTests, changesDependencies, changesSettings } = this.experiments;
    const outcome = await this.confirmed(oldTests, 'The new code under the old tests');
    this.output.oldTests = outcome.output;
    if (outcome.is === 'passed') return 'passed';
    if (!fails(outcome) || (outcome.is === 'error' && changesDependencies))
      return this.inconclusive(`The old tests gave no answer: ${whyNoAnswer(outcome)}.`);
    if (head.is === 'passed' && !changesSettings && lacksOnlyCoverage(outcome.output)) {
      this.notes.push('No old test fails, but without the new ones the code falls short of the required coverage.');
      return 'passed';
    }
    // The base is not asked here. If they fail there too, the commit passes by changing them and not by mending the code.
    if (outcome.is === 'failed' && head.is === 'passed' && baseHasTests) return 'failed';
    const own = await this.outcomeOf(base, 'The base under its own tests');
    if (own.is === 'passed') return 'failed';
    return this.inconclusive(
      baseHasTests
        ? `The old tests do not pass on the base either: ${whyNoAnswer(own)}.`
        : 'The base has no tests that the command can run.',
    );
  }

  private async newTests(): Promise<Proof['newTests']> {
    const { newTests: comparisons, baseHasTests } = this.experiments;
    let problem: string | null = null;
    for (const { newTests, ownTests } of comparisons) {
      const outcome = await this.outcomeOf(newTests, 'The old code under the new tests');
      this.output.newTests = outcome.output;
      if (outcome.is === 'passed') return 'unproved';
      problem = `The new tests gave no answer on the base: ${whyNoAnswer(outcome)}.`;
      // As with the fix of an endless loop, which is no reason for doubt.
      if (outcome.is === 'timed_out') return this.inconclusive(problem);
      if (outcome.is === 'setup_failed') continue;
      if (!fails(outcome)) break;
      const own = baseHasTests ? await this.outcomeOf(ownTests, 'The old code under the old tests') : null;
      if (!own || own.is === 'passed') return 'proved';
      problem = `The new tests fail on the base, but its own did not pass there either: ${whyNoAnswer(own)}.`;
    }
    if (problem === null) return 'none';
    this.unanswered.push('newTests');
    return this.inconclusive(problem);
  }

  private async undoHunks(): Promise<{ noticed: Hunk[]; unnoticed: Hunk[] }> {
    const [noticed, unnoticed]: [Hunk[], Hunk[]] = [[], []];
    const { hunks } = this.experiments;
    let hanging = 0;
    for (const [index, hunk] of hunks.entries()) {
      const place = `${hunk.file}:${hunk.line}`;
      const outcome = await this.outcomeOf(hunk.undone(), `The commit with ${place} undone`, 'hunk');
      if (outcome.is === 'not_run') {
        this.notes.push(`The time for probes was used up with ${plural(hunks.length - index, 'hunk')} left.`);
        break;
      }
      if (outcome.is === 'timed_out') hanging++;
      if (outcome.is === 'passed') unnoticed.push(hunk);
      else if (fails(outcome)) noticed.push(hunk);
      else this.notes.push(`With ${place} undone, the tests gave no answer: ${whyNoAnswer(outcome)}.`);
    }
    const answered = noticed.length + unnoticed.length + hanging;
    if (answered < Math.min(hunks.length / 2, ENOUGH_HUNKS)) this.unanswered.push('hunks');
    return { noticed, unnoticed: unnoticed.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line) };
  }
}
