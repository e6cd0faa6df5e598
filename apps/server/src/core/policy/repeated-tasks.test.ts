import { expect, test } from 'vitest';
import { whileImplementing } from '../../../../../test/support/decisions.ts';
import { isSameTask, withOnlyNewBoxes } from './repeated-tasks.ts';

const TEMPLATE = 'Read the context first, keep the tests green, and describe the change in the docs.';
const task = (title, body, more = {}) => ({ title, request: { task: `# ${title}\n\n${body}`, ...more } });

test.for([
  ['Add the CSV export', 'Use commas.', true],
  ['Add the CSV exprot', `Use tabs. ${TEMPLATE}`, true],
  ['Export as CSV', `Use tabs, and quotes. ${TEMPLATE}`, true],
  ['Add the PDF export', `Use A4. ${TEMPLATE}`, false],
  ['Number invoices', '', false],
])('whether "%s" over "%s" is the task that had its key', ([title, body, isSame]) => {
  expect(isSameTask(task('Add the CSV export', `Use tabs. ${TEMPLATE}`), task(title, body))).toBe(isSame);
});

test.for([
  ['ticked', '- [x] T001 Create the User model in src/user.py', ['T002 Send mail'], undefined],
  ['numbered anew', '', ['T002 Create the User model in src/user.py', 'T003 Send mail'], undefined],
  ['reworded', '', ['T001 Create the User model in src/user.py', 'T002 Send mail twice'], undefined],
  ['added', '- [x] T002 Send mail', ['T003 Send mail twice'], ['T003 Send mail twice']],
])('the new boxes of a plan in which one was %s', ([, text, items, expected]) => {
  const steps = [{ title: 'Setup', items: ['T001 Create the User model in src/user.py', 'T002 Send mail'] }];
  const earlier = { ...whileImplementing(), mode: 'checklist', request: { task: '', steps } };
  const now = { ...task('Plan', text, { steps: [{ title: 'Setup', items }] }), after: [] };
  expect(withOnlyNewBoxes(now, [earlier])?.request.steps[0].items).toEqual(expected);
});
