import type { Lesson, ListedLesson, NewLesson } from '@countersign/shared';
import { LESSON_STATUS_LABELS, plural } from '@countersign/shared/wording';
import type { Command } from 'commander';
import { type AddCommand, type Cli, UsageError } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { requireRepository } from '../repository.ts';
import { styled } from '../terminal.ts';
import { lessonsMarkdown, printHowToDecide, printLesson, printLessons } from '../text/lessons.ts';

const REPO_OPTION = ['--repo <dir>', 'the repository', '.'] as const;
const REASON_OPTION = ['--reason <text>', 'why, for the record'] as const;
const IDS_ARGUMENT = ['<lessons...>', 'their ids'] as const;

async function lessonsAt(cli: Cli, folder: string): Promise<ListedLesson[]> {
  const repo = requireRepository(folder);
  return (await (await cli.api()).lessons.list.query({ repo })).lessons;
}

async function list(cli: Cli, { repo, all }: { repo: string; all?: boolean }): Promise<void> {
  const lessons = (await lessonsAt(cli, repo)).filter(({ status }) => all || ['proposed', 'accepted'].includes(status));
  cli.report({ lessons }, (out) => printLessons(out, lessons));
}

async function exportMarkdown(cli: Cli, { repo }: { repo: string }): Promise<void> {
  const accepted = (await lessonsAt(cli, repo)).filter(({ status }) => status === 'accepted');
  const lessons = accepted.filter(({ use }) => use !== 'in_house_rules');
  const standing = accepted.length - lessons.length;
  if (accepted.length === 0) cli.err.line('No lesson is accepted in this repository.');
  if (standing > 0) cli.err.line(`Left out ${plural(standing, 'lesson')} that the repository's rules hold already.`);
  const markdown = lessons.length > 0 ? lessonsMarkdown(lessons) : '';
  cli.report({ markdown }, (out) => out.verbatim(markdown));
}

function describe({ out }: Cli, lesson: Lesson): void {
  out.line(styled('bold', LESSON_STATUS_LABELS[lesson.status]));
  printLesson(out, lesson);
  if (lesson.status === 'proposed') printHowToDecide(out, lesson.id);
}

/** Each is shown as it is decided, so that a refusal further on hides nothing that was done. */
async function decideEach(cli: Cli, ids: string[], decide: (id: string) => Promise<Lesson>): Promise<void> {
  const lessons: Lesson[] = [];
  for (const id of ids) {
    const lesson = await decide(id);
    lessons.push(lesson);
    if (!cli.json) describe(cli, lesson);
  }
  if (cli.json) cli.out.json({ lessons });
}

function addDecisions(lessons: Command, cli: Cli): void {
  lessons
    .command('accept')
    .description("have lessons go into their repository's briefs")
    .argument(...IDS_ARGUMENT)
    .option('--text <words>', 'edited words, for one lesson')
    .option(...REASON_OPTION)
    .action(async (ids: string[], body: { text?: string; reason?: string }) => {
      if (body.text !== undefined && ids.length > 1) throw new UsageError('With --text, name only one lesson.');
      const api = await cli.api();
      await decideEach(cli, ids, (id) => api.lessons.accept.mutate({ id, ...body }));
    });
  for (const [verb, description] of [
    ['dismiss', 'turn proposals down, so that they are not made again'],
    ['retire', 'take accepted lessons out of the briefs'],
  ] as const)
    lessons
      .command(verb)
      .description(description)
      .argument(...IDS_ARGUMENT)
      .option(...REASON_OPTION)
      .action(async (ids: string[], body: { reason?: string }) => {
        const api = await cli.api();
        await decideEach(cli, ids, (id) => api.lessons[verb].mutate({ id, ...body }));
      });
}

export const addLessons: AddCommand = (program, cli) => {
  const lessons = program.command('lessons').description('list and decide on what runs have learnt about a repository');
  lessons
    .command('list', { isDefault: true })
    .description('list the proposed and the accepted lessons')
    .option(...REPO_OPTION)
    .option('--all', 'also those that were dismissed or retired')
    .action((options) => list(cli, options));
  addDecisions(lessons, cli);
  lessons
    .command('add')
    .description('propose a lesson from a finding, your answer or words of your own')
    .argument(...RUN_ARGUMENT)
    .option('--finding <id>', 'from this finding, such as F-2')
    .option('--answer', 'from your latest answer or revision in the run')
    .option('--text <words>', 'in these words')
    .option('--accept', 'accept it at once; needs --text')
    .action(async (run: string, body: Omit<NewLesson, 'run'>) => {
      const lesson = await (await cli.api()).lessons.add.mutate({ run, ...body });
      cli.report(lesson, () => describe(cli, lesson));
    });
  lessons
    .command('export')
    .description('print the accepted lessons as Markdown for AGENTS.md, less those that it holds')
    .option(...REPO_OPTION)
    .action((options) => exportMarkdown(cli, options));
};
