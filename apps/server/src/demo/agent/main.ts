// The demo's agents: an ordinary executable for the `command` engine, which plays the stories.
import { text } from 'node:stream/consumers';
import { STORIES } from '../stories/index.ts';
import type { Story } from '../story.ts';
import { adjudicate, plan, review, specify } from './reading.ts';
import { ScriptedCall } from './scripted-call.ts';
import { write } from './writing.ts';

const QUOTA_RESET_MS = 45 * 60_000;
const READERS: Record<string, typeof write> = {
  review,
  adjudicate,
  arbitrate: adjudicate,
  spec: specify,
  plan,
  plan_fix: plan,
};

const conversationOf = (story: Story | undefined): string => `story-${story ? STORIES.indexOf(story) : 'none'}`;

const call = new ScriptedCall(process.argv[2] ?? '', await text(process.stdin));
// After a conflict, the brief goes on to quote the task of another run.
const [ownTask = ''] = call.brief.split('\n## What to do now');
// A resumed conversation need not be told its task again.
const story = STORIES.find(
  (each) =>
    conversationOf(each) === process.env.COUNTERSIGN_RESUME || ownTask.includes(each.request.task.replace(/\n.*/s, '')),
);

call.emit({ type: 'conversation', id: conversationOf(story) });
if (story?.outOfQuota === call.agent && call.role === 'implement') {
  await call.say('I will look at how the library is laid out.');
  const resetAt = new Date(Date.now() + QUOTA_RESET_MS).toISOString();
  call.emit({ type: 'error', class: 'quota', message: 'Usage limit reached (scripted).', resetAt });
  process.exitCode = 1;
} else {
  const answer = await (READERS[call.role] ?? write)(call, story);
  call.emit({ type: 'result', text: JSON.stringify(answer) });
}
