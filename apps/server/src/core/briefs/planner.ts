import { currentPlan } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { operatorsCriteria, operatorWroteSpec } from '../policy/plans/spec-amendments.ts';
import { testCommand } from '../policy/test-command.ts';
import { sampleAnswer } from './answer-form.ts';
import type { Brief, Evidence } from './evidence.ts';
import { houseRules } from './house-rules.ts';
import { lessonsSection } from './lessons.ts';
import { type BriefText, bullets, codeList, fenced, paragraphs, section } from './markdown.ts';
import { earlierRulings, openFindings, rejectionText, repliesForm, roundToAnswer } from './objections.ts';
import {
  DATA_WARNING,
  laterInstructions,
  repairNotice,
  roundHistory,
  taskSections,
  waivedSection,
} from './sections.ts';

const READ_FIRST = 'Read the repository before you write. You may only read: change no file.';

/** The parts of a brief that differ by role. */
interface Parts {
  heading: string;
  request: BriefText;
  form: string;
}

function specParts({ criteria }: RunRecord): Parts {
  const nextId = `AC-${criteria.length + 1}`;
  const request = section(
    'What to do now',
    `Write the specification that others will plan, build and review from. ${READ_FIRST}`,
    bullets([
      'Say what must be true when the work is done, and what is out of scope. Leave the how to the plan.',
      'Where the task is silent, choose what its author would expect, and state the choice.',
      'If the repository does some or all of it already, or the task rests on something untrue, say so with the evidence. Invent no work.',
      'Make each acceptance criterion one thing that a reviewer can check.',
      criteria.length > 0
        ? `The criteria above stand as they are. Number any more from ${nextId}.`
        : 'Number the criteria from AC-1.',
    ]),
  );
  const sample = { spec: 'The specification, in Markdown', acceptance: [{ id: nextId, text: 'The criterion' }] };
  return { heading: 'Specify a piece of work', request, form: sampleAnswer(sample, []) };
}

function planningRules(run: RunRecord): string {
  const [{ testFiles, verify }, test] = [run.settings, testCommand(run)];
  return bullets([
    `Use as few tasks as the work needs. Each is reviewed by itself, and must leave ${verify.length > 0 ? codeList(verify) : 'the checks'} passing.`,
    'Name in each description the behaviour, the interfaces and the edge cases, since its writer sees nothing of your reasoning.',
    'Every criterion must be covered by a task, and the dependencies must have no cycle.',
    test === null
      ? 'This run has no test command, so "tdd" has no effect.'
      : `With "tdd", one agent writes tests that fail under \`${test}\`, and another makes them pass, so plan no task for those tests. Set it to false where no test could fail first, as for docs or a pure refactor, and where the tests cannot go in files that match ${codeList(testFiles)}.`,
    'If the repository already does all that is asked, invent no work: give no tasks, and put the evidence in "overview".',
  ]);
}

const samplePlan = ({ criteria }: RunRecord): object => ({
  overview: 'The approach, in Markdown',
  tasks: [
    {
      id: 'T-1',
      title: 'A few words',
      description: 'What to build',
      files: ['each/path/that/it/changes'],
      dependsOn: [],
      acceptance: criteria.map(({ id }) => id),
      complexity: 'medium',
      tdd: true,
    },
  ],
});

const TASK_NOTES = [
  'A task\'s "dependsOn" holds ids of other tasks, and its "acceptance" those of the criteria that it serves.',
  '"complexity" is "low", "medium" or "high". Say "high" only if the task needs the strongest model.',
];

const planParts = (run: RunRecord): Parts => ({
  heading: 'Plan a piece of work',
  request: section(
    'What to do now',
    `Split the work into tasks, each of which one agent can finish alone. ${READ_FIRST}`,
    planningRules(run),
  ),
  form: sampleAnswer(samplePlan(run), TASK_NOTES),
});

function amendmentNotes(run: RunRecord): string[] {
  const fixed = operatorsCriteria(run).map(({ id }) => id);
  return [
    operatorWroteSpec(run)
      ? 'The operator wrote the specification, so leave "spec" null.'
      : 'If the fault is in the specification, put its whole new text in "spec". Otherwise leave that null.',
    `To add, change or drop a criterion, make the outer "acceptance" the whole new list, each with its "id" and "text". Reviewers are shown what you changed.${fixed.length > 0 ? ` These are the operator's, and stand as they are: ${fixed.join(', ')}.` : ''}`,
  ];
}

function revisionParts(run: RunRecord): Parts {
  const { overview, tasks } = currentPlan(run) ?? {};
  const replies = repliesForm(run);
  const request = paragraphs(
    section('The plan so far', fenced(JSON.stringify({ overview, tasks }, null, 2), 'json')),
    roundHistory(run, false, roundToAnswer(run)),
    earlierRulings(run),
    waivedSection(run, 'Change nothing because of them.'),
    section(
      'What to do now',
      rejectionText(run) ?? "Revise the plan to follow the operator's latest instructions, above.",
      openFindings(run),
      `Answer with the whole plan, and keep word for word whatever need not change. ${READ_FIRST}`,
      planningRules(run),
    ),
  );
  const sample = { ...samplePlan(run), spec: null, acceptance: null, ...replies.sample };
  return {
    heading: 'Revise a plan',
    request,
    form: sampleAnswer(sample, [...TASK_NOTES, ...amendmentNotes(run), ...replies.notes]),
  };
}

export function plannerBrief(run: RunRecord, { order }: AgentStep, evidence: Evidence): Brief {
  const partsOf = order.role === 'spec' ? specParts : order.role === 'plan' ? planParts : revisionParts;
  const { heading, request, form } = partsOf(run);
  const text = paragraphs(
    `# ${heading}`,
    DATA_WARNING,
    taskSections(run),
    laterInstructions(run.operator.revisions, run.operator.steers),
    houseRules(run, evidence),
    lessonsSection(evidence),
    request,
    repairNotice(order.repair),
    section('Your answer', form),
  );
  return { text, omitted: 'nothing' };
}
