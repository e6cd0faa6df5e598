// Whole runs against a shell script that does the same git and process work.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';
import { alternate, commandAgent, type Figure, rosterOf, timed } from './figures.ts';

const LANES = 8;
const MANY = 100;
const WRITE = 'cat >/dev/null; echo new > new.txt; echo Done';
const SCRIPT = `set -e
git worktree add -q --no-track -b "bare-$1" "../bare-$1" main
cd "../bare-$1"
echo brief | sh -c '${WRITE}'
git add -A
git -c user.name=Bench -c user.email=bench@example.com commit -qm Work
git rev-parse HEAD
git worktree add -q --detach "../check-$1" HEAD
(cd "../check-$1"; sh -c 'test -f new.txt')
git status --porcelain
git diff main HEAD
for lens in spec quality; do echo brief | sh -c 'cat >/dev/null; echo approve'; git status --porcelain; done`;

export async function measureRuns(world: World): Promise<Figure[]> {
  const files = Object.fromEntries(
    Array.from({ length: 100 }, (_, index) => [`src/${index}.txt`, `${index} `.repeat(700)]),
  );
  const [repo, bareRepo] = [world.newRepo(files), world.newRepo(files)];
  await world.start({ ...rosterOf(commandAgent('sh', '-c', WRITE)), concurrency: LANES });
  const readyAt = [];
  (await world.admin.listen()).socket.on('message', (frame) => {
    for (const _ of String(frame).matchAll(/"to":"ready"/g)) readyAt.push(performance.now());
  });

  async function ours(count: number) {
    const [start, wanted] = [performance.now(), readyAt.length + count];
    for (let run = 0; run < count; run++)
      await world.admin.rest('POST', '/runs', {
        repo: repo.path,
        task: 'Add it.',
        settings: { verify: 'test -f new.txt' },
      });
    await until('the runs to be ready', () => readyAt.length >= wanted, 300_000);
    return readyAt.at(-1) - start;
  }
  let scripts = 0;
  const script = () =>
    promisify(execFile)('sh', ['-c', SCRIPT, 'sh', String(scripts++)], { cwd: bareRepo.path, env: world.env });
  async function lane(queue: number[]) {
    // git can trip over a neighbour's half-made worktree, and the script has no lock.
    while (queue.pop() !== undefined) await script().catch(script).catch(script);
  }

  const one = await alternate(
    15,
    () => ours(1),
    () => timed(script),
  );
  const queue = Array.from({ length: MANY }, (_, index) => index);
  const baseline = await timed(() => Promise.all(Array.from({ length: LANES }, () => lane(queue))));
  return [
    { name: 'One run, verified and twice reviewed', unit: 'ms', ...one, target: 3 },
    { name: `${MANY} such runs in one repository`, unit: 'ms', ours: await ours(MANY), baseline, target: 3 },
  ];
}
