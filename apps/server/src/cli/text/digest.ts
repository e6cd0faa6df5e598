import type { Digest, DigestCounts, DigestEntry, DigestQuestion } from '@countersign/shared';
import {
  assumedCostNote,
  canMerge,
  clip,
  costAgainstLimit,
  countsOf,
  countsSentence,
  DIGEST_HEADINGS,
  fallbackSentence,
  groupQuestions,
  MOST_LESSONS_IN_DIGEST,
  mergeCommand,
  oneLine,
  outageSentence,
  PROPOSED_LESSONS,
  progressOf,
  raiseCommand,
  repoName,
  runAtHead,
  runHeadline,
  spansRepositories,
  spentLimitSentence,
  splitReady,
} from '@countersign/shared/wording';
import { type Style, styled, type Terminal, type Text } from '../terminal.ts';
import { printHowToDecide, printLesson } from './lessons.ts';

const LONGEST_TITLE = 56;
const LONGEST_REASON = 400;
/** Limits the lists of runs that call for no decision, so that they do not push the others off the screen. */
const MOST_LISTED = 10;

const DAY_AND_TIME = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

class DigestPrinter {
  private readonly namesRepositories: boolean;

  constructor(
    private readonly out: Terminal,
    private readonly digest: Digest,
  ) {
    this.namesRepositories = spansRepositories(digest);
  }

  print(now: number): void {
    const { out, digest } = this;
    const { unflagged, flagged } = splitReady(digest);
    const name = digest.batch ? `Batch ${digest.batch.name}` : `Since ${DAY_AND_TIME.format(new Date(digest.since))}`;
    out.line(styled('bold', name), `: ${countsSentence(countsOf(digest))}. Cost: ${costAgainstLimit(digest)}.`);
    if (digest.cost.assumedUsd > 0) out.line(styled('dim', assumedCostNote(digest.cost.assumedUsd)));
    for (const batch of digest.spentBatches) {
      out.line();
      out.line(styled('yellow', spentLimitSentence(batch)));
      this.command(raiseCommand(batch), '  ');
    }
    if (this.heading('needsYou', digest.needsYou, 'yellow'))
      for (const group of groupQuestions(digest.needsYou)) this.question(group);
    if (this.heading('unflagged', unflagged, 'green')) this.unflagged(unflagged);
    if (this.heading('flagged', flagged, 'yellow')) for (const run of flagged) this.flagged(run);
    if (this.heading('takenBack', digest.takenBack, 'yellow')) for (const run of digest.takenBack) this.takenBack(run);
    if (this.heading('landed', digest.landed)) this.list(digest.landed);
    if (this.heading('atWork', digest.atWork)) this.list(digest.atWork, progressOf);
    if (this.heading('ended', digest.ended)) this.list(digest.ended, runHeadline);
    this.agents(now);
    this.lessons();
  }

  /** False, and nothing is printed, for a part without runs. */
  private heading(part: keyof DigestCounts, runs: DigestEntry[], style: Style = 'bold'): boolean {
    if (runs.length === 0) return false;
    this.out.line();
    this.out.line(styled(style, `${DIGEST_HEADINGS[part]} (${runs.length})`));
    return true;
  }

  private title({ title, repo }: DigestEntry): string {
    return `${this.namesRepositories ? `${oneLine(repoName(repo))}: ` : ''}${clip(oneLine(title), LONGEST_TITLE)}`;
  }

  private command(command: string, indent = '    '): void {
    this.out.line(indent, styled('cyan', command));
  }

  /** Shows how to read the work before the command that accepts it. */
  private lookFirst(look: string, command: string): void {
    this.out.line('    ', styled('cyan', look), styled('dim', '  then  '), styled('cyan', command));
  }

  private reason(mark: Text, text: string): void {
    this.out.line('    ', mark, clip(oneLine(text), LONGEST_REASON));
  }

  private question(group: [DigestQuestion, ...DigestQuestion[]]): void {
    const [first, second] = group;
    this.out.line('  ', styled('bold', second ? `${group.length} runs` : this.title(first)));
    this.out.line('    ', oneLine(first.detail ?? runHeadline(first)));
    for (const { text } of first.reason === 'approval_required' ? first.flags : [])
      this.reason(styled('yellow', '! '), text);
    for (const line of first.evidence) this.reason(styled('dim', '│ '), line);
    if (second)
      this.out.table(
        group.map((run) => [this.title(run), styled('cyan', run.command)]),
        '    ',
      );
    else if (first.command.startsWith('countersign clear'))
      this.lookFirst(`countersign show ${first.id}`, first.command);
    else this.command(first.command);
  }

  private unflagged(runs: DigestEntry[]): void {
    const note = (run: DigestEntry): string =>
      canMerge(run) ? (run.mergeObstacle ? `Not merged: ${run.mergeObstacle}` : '') : run.command;
    this.out.table(
      runs.map((run) => [runAtHead(run), this.title(run), styled('dim', note(run))]),
      '  ',
    );
    if (runs.some(canMerge)) this.command(mergeCommand(runs.filter(canMerge)), '  ');
  }

  private flagged(run: DigestEntry): void {
    this.out.line('  ', styled('bold', this.title(run)));
    for (const { text } of run.flags) this.reason(styled('yellow', '! '), text);
    this.lookFirst(`countersign diff ${run.id}`, run.command);
  }

  private takenBack(run: DigestEntry): void {
    this.out.line('  ', styled('bold', this.title(run)));
    this.reason('', run.detail ?? runHeadline(run));
  }

  private list(runs: DigestEntry[], describe: (run: DigestEntry) => string = () => ''): void {
    const rows = runs
      .slice(0, MOST_LISTED)
      .map((run) => [this.title(run), clip(oneLine(describe(run)), LONGEST_TITLE), styled('dim', run.command)]);
    this.out.table(rows, '  ');
    if (runs.length > MOST_LISTED)
      this.out.line(styled('dim', `  And ${runs.length - MOST_LISTED} more, which "countersign list" shows.`));
  }

  private lessons(): void {
    const { out, digest } = this;
    if (digest.lessons.length === 0) return;
    out.line();
    out.line(styled('bold', `${PROPOSED_LESSONS} (${digest.lessons.length})`));
    for (const lesson of digest.lessons.slice(0, MOST_LESSONS_IN_DIGEST))
      printLesson(out, lesson, this.namesRepositories ? `${oneLine(repoName(lesson.repo))}: ` : '');
    const more = digest.lessons.length - MOST_LESSONS_IN_DIGEST;
    if (more > 0) out.line(styled('dim', `  And ${more} more, which "countersign lessons" shows in their repository.`));
    printHowToDecide(out);
  }

  private agents(now: number): void {
    const { outages, fallbacks } = this.digest;
    if (outages.length + fallbacks.length === 0) return;
    this.out.line();
    this.out.line(styled('bold', 'Outages and fallbacks'));
    for (const outage of outages) {
      this.out.line('  ', styled(outage.lasts ? 'yellow' : undefined, outageSentence(outage, now)));
      if (outage.command) this.command(outage.command);
    }
    for (const fallback of fallbacks) this.out.line('  ', fallbackSentence(fallback));
  }
}

export const printDigest = (out: Terminal, digest: Digest, now: number): void =>
  new DigestPrinter(out, digest).print(now);
