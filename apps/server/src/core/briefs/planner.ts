import { currentPlan } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { isUnsettled } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import type { Brief, Evidence } from './evidence.ts';
import { houseRules } from './house-rules.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { findingText, laterInstructions, repairNotice, roundHistory, taskSections, waivedSection } from './sections.ts';

const READ_FIRST = 'Read the repository before you write. You may only read: change no file.';
const answer = (form: string): BriefText =>
  section('Your answer', 'End your answer with one JSON object in this form.', fenced(form));

function specRequest(run: RunRecord): BriefText[] {
  return [
    section(
      'What to do now',
      `Write the specification that others will plan, build and review from. ${READ_FIRST}`,
      bullets([
        'Say what must be true when the work is done, and what is out of scope. Leave the how to the plan.',
        'Where the task is silent, choose what its author would expect, and state the choice.',
        'Make each acceptance criterion one thing that a reviewer can check.',
        run.criteria.length > 0
          ? `The criteria above stand as they are. Number any more from AC-${run.criteria.length + 1}.`
          : 'Number the criteria from AC-1.',
      ]),
    ),
    answer(
      '{\n  "spec": the specification as one Markdown string,\n  "acceptance": [{ "id": the id, "text": the criterion }]\n}',
    ),
  ];
}

function revisionRequest(run: RunRecord): BriefText {
  const { overview, tasks } = currentPlan(run) ?? {};
  const findings = run.review.findings.filter(isUnsettled).map((finding) => findingText(run, finding));
  return paragraphs(
    section('The plan so far', fenced(JSON.stringify({ overview, tasks }, null, 2), 'json')),
    roundHistory(run, false),
    waivedSection(run, 'Change nothing because of them.'),
    section(
      'What must change',
      bullets(findings),
      "Meet the open findings and the operator's instructions. Answer with the whole plan, and keep word for word whatever need not change: only what changes is reviewed again.",
    ),
  );
}

function planRequest(run: RunRecord): BriefText[] {
  const { test } = run.settings;
  return [
    section(
      'What to do now',
      `Split the work into tasks, each of which one agent can finish alone. ${READ_FIRST}`,
      bullets([
        'Use as few tasks as the work needs. Each must leave the checks passing, and is reviewed by itself.',
        'Name in each description the behaviour, the interfaces and the edge cases, since its writer sees nothing of your reasoning.',
        'Every criterion must be covered by a task, and the dependencies must have no cycle.',
        test === null
          ? 'This run has no test command, so `tdd` has no effect.'
          : `With \`tdd\`, one agent writes tests that fail under \`${test}\`, and another makes them pass. Set it to false where no test could fail first, as for docs or a pure refactor.`,
        'Mark a task `high` only if it needs the strongest model.',
      ]),
    ),
    answer(`{
  "overview": the approach as one Markdown string,
  "tasks": [{ "id": "T-1", "title": a few words, "description": what to build, "files": [the paths it changes],
              "dependsOn": [task ids], "acceptance": [criterion ids], "complexity": "low" or "medium" or "high", "tdd": true or false }]
}`),
  ];
}

export function plannerBrief(run: RunRecord, { order }: AgentStep, evidence: Evidence): Brief {
  const [request, form] = order.role === 'spec' ? specRequest(run) : planRequest(run);
  const text = paragraphs(
    order.role === 'spec' ? '# Specify a piece of work' : '# Plan a piece of work',
    taskSections(run),
    laterInstructions(run.operator.revisions, run.operator.steers),
    houseRules(run, evidence),
    order.role === 'plan_fix' && revisionRequest(run),
    request,
    repairNotice(order.repair),
    form,
  );
  return { text, omitted: 'nothing' };
}
