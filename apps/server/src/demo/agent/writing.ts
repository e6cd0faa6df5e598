import { spawnSync } from 'node:child_process';
import { isEdit, type ScriptedDraft, type ScriptedTurn, type Story } from '../story.ts';
import type { ScriptedCall } from './scripted-call.ts';
import { apply, draftReached, isApplied, read } from './worktree.ts';

const STATUS_FILE = '.countersign/STATUS.md';
const NOTES = 'docs/requests.md';

/** The draft for work that no story covers: a task typed by hand, or a revision of finished work. */
function fallbackDraft({ role }: ScriptedCall): ScriptedDraft {
  const number = read(NOTES).split('\n').length;
  return {
    turns: [
      { read: 'README.md' },
      'I am a script, and cannot do new work. I will leave a note, so that there is a change to check and review.',
      {
        edit: NOTES,
        now: `${number}. Run ${process.env.COUNTERSIGN_RUN} asked a scripted agent to ${role.replace('_', ' ')}.\n`,
      },
    ],
    summary: `Noted the request in ${NOTES}. A real agent would have carried it out.`,
    replies: [{ action: 'fixed', note: `Noted in ${NOTES}.` }],
  };
}

async function takeTurn(call: ScriptedCall, turn: ScriptedTurn): Promise<void> {
  if (typeof turn === 'string') return call.say(turn);
  if ('read' in turn) return call.useTool('read', turn.read, read(turn.read));
  if ('test' in turn) {
    const { status, stdout } = spawnSync(process.execPath, [turn.test], { encoding: 'utf8' });
    await call.useTool('shell', `node ${turn.test}`, stdout);
    return call.say(status === 0 ? 'The tests pass.' : 'The tests fail.');
  }
  apply(turn);
  return call.useTool('edit', turn.edit, turn.now);
}

function tick(text: string | undefined): void {
  const was = `- [ ] ${text}`;
  if (text !== undefined && read(STATUS_FILE).includes(was)) apply({ edit: STATUS_FILE, was, now: `- [x] ${text}` });
}

const openBoxes = (): string[] => [...read(STATUS_FILE).matchAll(/^- \[ \] (.*)$/gm)].map(([, text = '']) => text);

function repliesTo(call: ScriptedCall, { replies = [] }: ScriptedDraft): object[] {
  const latest = call.idsInBrief('F').slice(-replies.length);
  return replies.flatMap((reply, index) => (latest[index] ? [{ id: latest[index], ...reply }] : []));
}

/** Takes the work to the story's next draft, going on where a call that was cut short left off. */
export async function write(call: ScriptedCall, story: Story | undefined): Promise<object> {
  if (story?.question && call.role === 'implement') {
    await takeTurn(call, { read: 'README.md' });
    await call.say('The task leaves out something that I cannot find in the repository.');
    return { status: 'blocked', summary: 'I need an answer first.', question: story.question };
  }
  const drafts = story?.drafts.filter(({ task }) => task === undefined || task === call.task) ?? [];
  const scripted = drafts[draftReached(drafts) + 1];
  if (scripted && story?.turnMs) call.turnMs = story.turnMs;
  const draft = scripted ?? fallbackDraft(call);
  const boxes = [...(story?.request.steps?.[Number(call.task) - 1]?.items ?? openBoxes())];
  const done = draft.turns.findLastIndex((turn) => isEdit(turn) && isApplied(turn));
  for (const turn of draft.turns.slice(done + 1)) {
    await takeTurn(call, turn);
    if (isEdit(turn)) tick(boxes.shift());
  }
  boxes.forEach(tick);
  const { summary, concerns, lessons } = draft;
  return { status: 'done', summary, concerns, lessons, replies: repliesTo(call, draft) };
}
