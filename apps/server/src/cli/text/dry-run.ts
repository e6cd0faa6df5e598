import { listSummary, MODE_LABELS, oneLine, plural } from '@countersign/shared/wording';
import type { TaskSet } from '../../task-files/task-file.ts';
import type { Cli } from '../context.ts';
import type { PreparedTask } from '../submission.ts';
import { styled, type Terminal } from '../terminal.ts';

const hasSettings = ({ settings = {} }: PreparedTask['request']): boolean => Object.keys(settings).length > 0;

function printDryRun(out: Terminal, { id, after, request }: PreparedTask): void {
  const { title, task, mode = 'direct', acceptance = [], scope = [], steps = [], reviewLevel } = request;
  const earlier = [...after, ...(request.after ?? [])];
  out.line(styled('bold', oneLine(`${id ?? ''} ${title ?? task}`)));
  const rows = [
    ['Mode', `${MODE_LABELS[mode]}${reviewLevel === undefined ? '' : `, review level ${reviewLevel}`}`],
    ['After', earlier.join(', ')],
    ['Scope', scope.join(', ')],
    ['Outputs', (request.outputs ?? []).join(', ')],
    ['Settings', hasSettings(request) ? JSON.stringify(request.settings) : ''],
    ...acceptance.map((text, index) => [`AC-${index + 1}`, text]),
    ...steps.map(({ title, items }) => ['Step', `${title} (${plural(items.length, 'box', 'boxes')})`]),
  ];
  out.table(
    rows.filter(([, value]) => value),
    '  ',
  );
}

export function reportDryRun(cli: Cli, submissions: PreparedTask[], files: TaskSet | null): void {
  const tasks = submissions.map(({ id, after, request }) => ({
    id,
    title: request.title ?? null,
    mode: request.mode,
    acceptance: request.acceptance,
    after: [...after, ...(request.after ?? [])],
    scope: request.scope,
    reviewLevel: request.reviewLevel ?? null,
    steps: request.steps ?? [],
    ...(hasSettings(request) && { settings: request.settings }),
  }));
  cli.report({ tasks, ...(files?.leftOut.length && { leftOut: files.leftOut }) }, (out) => {
    for (const submission of submissions) printDryRun(out, submission);
    out.line(`${listSummary(files ?? { format: null, tasks, done: 0, leftOut: [] })} Nothing was submitted.`);
  });
}
