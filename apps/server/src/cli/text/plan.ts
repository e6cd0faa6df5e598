import type { Run } from '@countersign/shared';
import { amendmentSentences, shortHash } from '@countersign/shared/wording';
import { printQuoted } from '../quoted.ts';
import { styled, type Terminal } from '../terminal.ts';

/** All that an approval of the plan accepts. Nothing is shortened. */
export function printPlan(out: Terminal, { spec, acceptance, plan }: Run): void {
  if (!plan) return;
  const tasks = plan.tasks.map(({ id, title, description }) => `${id}  ${title}\n${description}`.trim());
  const parts = {
    'The spec': spec ?? '',
    'Its acceptance criteria': acceptance.map(({ id, text }) => `${id}  ${text}`).join('\n'),
    'What the planner amended in it': plan.amendments.flatMap(amendmentSentences).join('\n'),
    [`Plan ${shortHash(plan.hash)}`]: [plan.overview, ...tasks].join('\n\n'),
  };
  for (const [heading, text] of Object.entries(parts)) {
    if (text.trim() === '') continue;
    out.line(styled('bold', heading));
    printQuoted(out, text);
    out.line();
  }
}
