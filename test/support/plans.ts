import type { RunSettingsLayer } from '@countersign/shared';
import type { Script } from './stage.ts';
import type { World } from './world.ts';

/** Task `T-n`, which is done once `T-n.txt` exists. */
export const task = (n: number, fields: object = {}) => ({
  id: `T-${n}`,
  title: `Piece ${n}`,
  description: `Make piece ${n}`,
  files: [`T-${n}.txt`],
  dependsOn: [],
  acceptance: ['AC-1'],
  complexity: 'low',
  tdd: true,
  ...fields,
});

export const plan = (...tasks: object[]) => ({ overview: 'Piece by piece.', tasks });

/** Submits a planned run whose agents do one test-first task well, unless the script says otherwise. */
export function submitPlanned(
  world: World,
  script: Script = {},
  { review, ...settings }: RunSettingsLayer = {},
  repo = world.repo,
) {
  const test = 'for file in *.test.sh; do test ! -e $file || sh $file || exit 1; done';
  return world.submit(
    { repo: repo.path, mode: 'planned', settings: { test, review: { policy: 'diff_only', ...review }, ...settings } },
    {
      spec: () => ({ spec: 'The pieces are made.', acceptance: [{ id: 'AC-1', text: 'Every piece exists' }] }),
      plan: () => plan(task(1)),
      plan_fix: (call) => plan(task(1, { description: `Make piece 1, take ${call.nth + 1}` })),
      write_tests: (call) => call.write(`${call.task}.test.sh`, `test -e ${call.task}.txt\n`),
      implement: (call) => call.write(`${call.task}.txt`, 'made\n'),
      ...script,
    },
  );
}
