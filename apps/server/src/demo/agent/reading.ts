import { shortHash } from '@countersign/shared/wording';
import { isEdit, type ScriptedDraft, type ScriptedFinding, type Story } from '../story.ts';
import type { ScriptedCall } from './scripted-call.ts';
import { draftReached, read } from './worktree.ts';

const NO_OPINION = 'I am a script, and approve whatever no story tells me to object to.';

/** Reads the files that the story has changed so far, and returns the draft that the worktree is at. */
async function readChangedFiles(call: ScriptedCall, story: Story | undefined): Promise<ScriptedDraft | undefined> {
  const drafts = story?.drafts.slice(0, draftReached(story.drafts) + 1) ?? [];
  const changed = new Set(drafts.flatMap(({ turns }) => turns.filter(isEdit).map(({ edit }) => edit)));
  for (const path of changed.size > 0 ? [...changed].slice(-3) : ['README.md'])
    await call.useTool('read', path, read(path));
  return drafts.at(-1);
}

function withLineNumber({ at, ...finding }: ScriptedFinding): object {
  const lines = read(finding.file).split('\n');
  return { ...finding, line: lines.findIndex((line) => line.includes(at)) + 1 };
}

export async function review(call: ScriptedCall, story: Story | undefined): Promise<object> {
  const draft = await readChangedFiles(call, story);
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
    criteria: call.idsInBrief('AC').map((id) => ({ id, status: statusOf(id) })),
    findings: findings.map(withLineNumber),
    resolved: call.idsInBrief('F'),
    changedTests: story?.changedTests,
  };
}

export async function adjudicate(call: ScriptedCall, story: Story | undefined): Promise<object> {
  const ruling = (await readChangedFiles(call, story))?.ruling ?? {
    verdict: 'rejected',
    reasons: 'The open finding is real, and another round would settle it.',
  };
  await call.say(ruling.reasons);
  return { ...ruling, head: call.head };
}

export async function specify(call: ScriptedCall, story: Story | undefined): Promise<object> {
  await readChangedFiles(call, story);
  const criteria = story?.request.acceptance ?? ['The request is noted in docs/requests.md'];
  return {
    spec: story?.planning?.spec ?? 'A scripted agent cannot design new work, so this run only notes the request.',
    acceptance: criteria.map((text, index) => ({ id: `AC-${index + 1}`, text })),
  };
}

export async function plan(call: ScriptedCall, story: Story | undefined): Promise<object> {
  await readChangedFiles(call, story);
  const note = {
    id: 'T-1',
    title: 'Note the request',
    description: 'Add a line to docs/requests.md.',
    files: ['docs/requests.md'],
    dependsOn: [],
    acceptance: call.idsInBrief('AC'),
    complexity: 'low',
    tdd: false,
  };
  const { overview = 'One task, which notes the request.', tasks = [note] } = story?.planning ?? {};
  const revised = `\n\nA script cannot rethink a plan, so this is plan ${shortHash(call.head)} again.`;
  return { overview: call.role === 'plan_fix' ? overview + revised : overview, tasks };
}
