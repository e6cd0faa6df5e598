import { spawnSync } from 'node:child_process';
import { type Beat, type Draft, isEdit, type Story } from '../story.ts';
import type { Performance } from './performance.ts';
import { apply, draftReached, isApplied, read } from './worktree.ts';

const STATUS_FILE = '.countersign/STATUS.md';
const NOTES = 'docs/requests.md';

/** For whatever no story foresaw: a task typed by hand, or a revision of finished work. */
function improvise({ role }: Performance): Draft {
  const number = read(NOTES).split('\n').length;
  return {
    beats: [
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

async function play(call: Performance, beat: Beat): Promise<void> {
  if (typeof beat === 'string') return call.say(beat);
  if ('read' in beat) return call.use('read', beat.read, read(beat.read));
  if ('test' in beat) {
    const { status, stdout } = spawnSync(process.execPath, [beat.test], { encoding: 'utf8' });
    await call.use('shell', `node ${beat.test}`, stdout);
    return call.say(status === 0 ? 'The tests pass.' : 'The tests fail.');
  }
  apply(beat);
  return call.use('edit', beat.edit, beat.now);
}

function tick(text: string | undefined): void {
  const was = `- [ ] ${text}`;
  if (text !== undefined && read(STATUS_FILE).includes(was)) apply({ edit: STATUS_FILE, was, now: `- [x] ${text}` });
}

const openBoxes = (): string[] => [...read(STATUS_FILE).matchAll(/^- \[ \] (.*)$/gm)].map(([, text = '']) => text);

function repliesTo(call: Performance, { replies = [] }: Draft): object[] {
  const latest = call.named('F').slice(-replies.length);
  return replies.flatMap((reply, index) => (latest[index] ? [{ id: latest[index], ...reply }] : []));
}

/** Takes the work to the story's next draft, going on where a call that was cut short left off. */
export async function write(call: Performance, story: Story | undefined): Promise<object> {
  if (story?.question && call.role === 'implement') {
    await play(call, { read: 'README.md' });
    await call.say('The task leaves out something that I cannot find in the repository.');
    return { status: 'blocked', summary: 'I need an answer first.', question: story.question };
  }
  const drafts = story?.drafts.filter(({ task }) => task === undefined || task === call.task) ?? [];
  const scripted = drafts[draftReached(drafts) + 1];
  if (scripted && story?.turnMs) call.turnMs = story.turnMs;
  const draft = scripted ?? improvise(call);
  const boxes = [...(story?.request.steps?.[Number(call.task) - 1]?.items ?? openBoxes())];
  const done = draft.beats.findLastIndex((beat) => isEdit(beat) && isApplied(beat));
  for (const beat of draft.beats.slice(done + 1)) {
    await play(call, beat);
    if (isEdit(beat)) tick(boxes.shift());
  }
  boxes.forEach(tick);
  return { status: 'done', summary: draft.summary, concerns: draft.concerns, replies: repliesTo(call, draft) };
}
