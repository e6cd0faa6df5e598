import { type Draft, isEdit, type ScriptedFinding, type Story } from '../story.ts';
import type { Performance } from './performance.ts';
import { draftReached, read } from './worktree.ts';

const NO_OPINION = 'I am a script, and approve whatever no story tells me to object to.';

/** Reads what the story has changed so far, and gives the draft that this amounts to. */
async function study(call: Performance, story: Story | undefined): Promise<Draft | undefined> {
  const drafts = story?.drafts.slice(0, draftReached(story.drafts) + 1) ?? [];
  const changed = new Set(drafts.flatMap(({ beats }) => beats.filter(isEdit).map(({ edit }) => edit)));
  for (const path of changed.size > 0 ? [...changed].slice(-3) : ['README.md'])
    await call.use('read', path, read(path));
  return drafts.at(-1);
}

function placed({ at, ...finding }: ScriptedFinding): object {
  const lines = read(finding.file).split('\n');
  return { ...finding, line: lines.findIndex((line) => line.includes(at)) + 1 };
}

export async function review(call: Performance, story: Story | undefined): Promise<object> {
  const draft = await study(call, story);
  const objection = draft?.objection?.lens === call.lens ? draft?.objection : undefined;
  const findings = objection?.findings ?? [];
  const approval = call.lens === 'plan' ? 'The parts are in a workable order, and leave nothing out.' : story?.approval;
  const summary = objection?.summary ?? approval ?? NO_OPINION;
  await call.say(summary);
  const statusOf = (id: string): string => (findings.some(({ criterion }) => criterion === id) ? 'partial' : 'met');
  return {
    verdict: objection ? 'changes_required' : 'approve',
    summary,
    confidence: 'high',
    criteria: call.named('AC').map((id) => ({ id, status: statusOf(id) })),
    findings: findings.map(placed),
    resolved: call.named('F'),
  };
}

export async function adjudicate(call: Performance, story: Story | undefined): Promise<object> {
  const ruling = (await study(call, story))?.ruling ?? {
    verdict: 'rejected',
    reasons: 'The open finding is real, and another round would settle it.',
  };
  await call.say(ruling.reasons);
  return { ...ruling, head: call.head };
}

export async function specify(call: Performance, story: Story | undefined): Promise<object> {
  await study(call, story);
  const criteria = story?.request.acceptance ?? ['The request is noted in docs/requests.md'];
  return {
    spec: story?.planning?.spec ?? 'A scripted agent cannot design new work, so this run only notes the request.',
    acceptance: criteria.map((text, index) => ({ id: `AC-${index + 1}`, text })),
  };
}

export async function plan(call: Performance, story: Story | undefined): Promise<object> {
  await study(call, story);
  const note = {
    id: 'T-1',
    title: 'Note the request',
    description: 'Add a line to docs/requests.md.',
    files: ['docs/requests.md'],
    dependsOn: [],
    acceptance: call.named('AC'),
    complexity: 'low',
    tdd: false,
  };
  const { overview = 'One task, which notes the request.', tasks = [note] } = story?.planning ?? {};
  const revised = `\n\nA script cannot rethink a plan, so this is plan ${call.head.slice(0, 7)} again.`;
  return { overview: call.role === 'plan_fix' ? overview + revised : overview, tasks };
}
