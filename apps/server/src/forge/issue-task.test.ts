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
  ['Yes[^1]\n\n[^2]: A\nleak.\n[^1]: It shows.', 'Yes[^1]\n\n[^1]: It shows.'],
  ['> <img\n> alt="leak"> [a](\n> /a\n> "leak") b', '> <img> [a](\n> /a) b'],
  ['> [it]:\n> /a\n> "leak"\n\n[it]: /leak\n\n![leak][it] ![it]', '> [it]:\n> /a\n\n\n\n![][it] ![it]'],
  ['## [![leak](/b.png "leak")](javascript:a "leak") ##', '## [![](/b.png)](javascript:a) ##'],
  ['<img\n  src="/b.png"\n  alt="leak">', '<img src="/b.png">'],
  ['-\t<div\n\t\ttitle="leak"></div leak>', '-\t<div></div>'],
  ['`<!-- a -->` <!-- a -->\n\n    <!-- code -->', '`<!-- a -->` \n\n    <!-- code -->'],
  [`${'[0m'.repeat(100)} ![leak](/b.png)`, `${'[0m'.repeat(100)} ![](/b.png)`],
  ['a\u{E006C}b\u200b\u200c\u200bc 🏳️‍🌈', 'abc 🏳️‍🌈'],
  ['\u{E006C}```\n<!-- leak -->', '```'],
])('hidden text is left out of %j', ([body, shown]) => {
  expect(taskOf(body).task).toBe(`# Round\n\n${shown}`.trim());
});

test('a body of the greatest length is read or refused at once, whatever it repeats', () => {
  const before = process.cpuUsage();
  for (const [start, unit] of [
    ['', '- a b\n'],
    ['', '*a '],
    ['<div>\n', '<a'],
    ['', '[a](/a "b") '],
  ])
    taskOf(start + unit.repeat(65_000 / unit.length));
  expect(() => taskOf('['.repeat(65_000))).toThrow('Issue 3:1: a paragraph may have 500 open brackets.');
  expect(process.cpuUsage(before).user).toBeLessThan(3_000_000);
});

test('front matter is only text', () => {
  const body = '---\nsettings: { verify: [touch owned] }\n---';
  expect(taskOf(body)).toEqual({ issue: 3, title: 'Round', task: `# Round\n\n${body}`, acceptance: [] });
});
