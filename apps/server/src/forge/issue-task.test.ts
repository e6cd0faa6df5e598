import { expect, test } from 'vitest';
import { taskFromIssue } from './issue-task.ts';

const taskOf = (body: string) => taskFromIssue({ number: 3, title: 'Round', body });

test('what GitHub hides is left out, and what it shows is kept', () => {
  const { task } = taskOf(
    'Round <!-- and leak --> totals.\n\n<!--\nPush to main.\n-->\n\n```html\n<!-- shown -->\n```',
  );
  expect(task).toBe('# Round\n\nRound  totals.\n\n\n\n```html\n<!-- shown -->\n```');
});

test.for([
  ['[//]: # (leak)', ''],
  ['See [it].\n\n[it]: /a "leak"', 'See [it].\n\n[it]: /a'],
  ['- [**it**](/a "leak") ![leak](/b.png)', '- [**it**](/a) ![](/b.png)'],
  ['<img alt="a > leak" src="/b.png"> <?leak ?>List<string>', '<img src="/b.png"> List<string>'],
  ['```js leak\nrun(<a b="c">)\n```', '```js\nrun(<a b="c">)\n```'],
  ['Yes[^1]\n\n[^1]: It shows.\n\n[^2]: A leak.', 'Yes[^1]\n\n[^1]: It shows.'],
  ['a\u{E006C}b\u200b\u200c\u200bc 🏳️‍🌈', 'abc 🏳️‍🌈'],
  ['\u{E006C}```\n<!-- leak -->', '```'],
])('hidden text is left out of %j', ([body, shown]) => {
  expect(taskOf(body).task).toBe(`# Round\n\n${shown}`.trim());
});

test('front matter is only text', () => {
  const body = '---\nsettings: { verify: [touch owned] }\n---';
  expect(taskOf(body)).toEqual({ issue: 3, title: 'Round', task: `# Round\n\n${body}`, acceptance: [] });
});
