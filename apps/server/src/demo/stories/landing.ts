// Small runs that the demo merges all at once, so that the merge queue has a group to check and land.
import { type Story, testFile } from '../story.ts';

interface SmallChange {
  title: string;
  task: string;
  module: string;
  name: string;
  code: string;
  tests: string;
}

const story = ({ title, task, module, name, code, tests }: SmallChange): Story => ({
  request: { title, task, settings: { review: { policy: 'diff_only' } } },
  drafts: [
    {
      turns: [
        { edit: `src/${module}.js`, now: `${code}\n` },
        { edit: `test/${module}.test.js`, now: testFile(module, name, `\n${tests}\n`) },
      ],
      summary: `Added ${name}, with a test.`,
    },
  ],
  approval: 'It does what was asked, and is tested.',
});

export const MERGED_TOGETHER: Story[] = [
  story({
    title: 'Greet the customer in reminders',
    task: 'Add `greeting(name)`, for the first line of a reminder.',
    module: 'greeting',
    name: 'greeting',
    code: "export const greeting = (name) => 'Dear ' + (name.trim() || 'customer') + ',';",
    tests: "test('a missing name is still greeted', () => assert.equal(greeting(' '), 'Dear customer,'));",
  }),
  story({
    title: 'Mask card numbers on receipts',
    task: 'Add `maskCard(number)`, which shows only the last four digits.',
    module: 'cards',
    name: 'maskCard',
    code: "export const maskCard = (number) => number.slice(-4).padStart(number.length, '*');",
    tests: "test('four digits are left', () => assert.equal(maskCard('12345678'), '****5678'));",
  }),
  story({
    title: 'Pause between mailed reminders',
    task: 'Add `pause(seconds)`, so that the mail server is not flooded.',
    module: 'pause',
    name: 'pause',
    code: 'export const pause = (seconds) => new Promise((done) => setTimeout(done, seconds * 1000));',
    tests: `// Slow on purpose, so that there is time to watch the merge queue.
test('the pause lasts', async () => {
  const began = Date.now();
  await pause(6);
  assert.ok(Date.now() - began > 5000);
});`,
  }),
];
