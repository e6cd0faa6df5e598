import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Repository, type RigTest, waitFor, writeFiles } from './rig.ts';

const LIST = 'echo $(find . -name .git -prune -o -type f -print | LC_ALL=C sort)';

export function cleanCheckouts(test: RigTest) {
  test('a check sees the commit, the copies and what setup makes, and nothing of agents or earlier passes', async ({
    rig,
    expect,
  }) => {
    rig.repo.commit({ '.gitignore': '*.out\n', 'src/a': 'one' });
    writeFiles(rig.repo.path, { '.env': 'given' });
    const run = await rig.prepared({ copy: ['.env'], setup: ['cat src/a > made.out'] });
    await run.write('printf two > src/a; echo mine | tee .env made.out writer.out');
    const look = `${LIST}; cat .env made.out`;
    const wreck =
      'echo x | tee .env made.out check.out; git init -q nested; rm -r src; ln -s .. src; chmod 0 README.md';
    for (const _ of [1, 2]) {
      const { checks } = await run.verify([look, wreck]);
      expect(checks[0].output).toBe('./.env ./.gitignore ./README.md ./made.out ./src/a\ngiventwo');
      await run.do(run.reader('touch reader.out; echo x > made.out; echo Fine'));
    }
  });

  test('build output reaches the next check, and a change to a tracked file does not', async ({ rig, expect }) => {
    const run = await rig.prepared();
    const build = 'echo built > out; echo changed > README.md; git add -A; git update-index --skip-worktree README.md';
    const { checks } = await run.verify([build, 'cat out README.md; git status --porcelain']);
    expect(checks[1].output).toBe('built\nSample\n?? out');
  });

  for (const [deed, commands] of [
    ['mends a tracked file', ['grep -q mended README.md || { echo mended > README.md; false; }']],
    ['makes a file', ['test -e made || { touch made; false; }']],
    ['makes a file after a build', ['touch built', 'test -e made || { touch made; false; }']],
    ["mends a build's output", ['echo raw > built', 'grep -q mended built || { echo mended > built; false; }']],
    ["mends setup's output", ['grep -q mended set-up || { echo mended > set-up; false; }']],
  ] as [string, string[]][]) {
    test(`a check that ${deed} and fails is not flaky`, async ({ rig, expect }) => {
      const run = await rig.prepared({ setup: ['echo raw > set-up'] });
      const { status, checks } = await run.verify(commands);
      expect([status, checks.at(-1).command, checks.at(-1).flaky]).toEqual(['failed', commands.at(-1), false]);
    });
  }

  test("a second try has an earlier check's output, which is made again only if the first spoilt it", async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    for (const [name, spoil, builds] of [
      ['kept', 'true', 'x'],
      ['spoilt', 'rm built', 'x\nx'],
    ]) {
      const tried = rig.file(`${name}-tried`);
      const flaky = `test -e built && { test -e '${tried}' || { touch '${tried}'; ${spoil}; false; }; }`;
      const { checks } = await run.verify([`touch built; echo x >> '${rig.file(name)}'`, flaky]);
      expect([checks[1].flaky, rig.read(name)]).toEqual([true, builds]);
    }
  });

  test('a failure names what the worktree has and the commit lacks, and why', async ({ rig, expect }) => {
    rig.repo.commit({ '.gitignore': '*.log\nlib/\n' });
    writeFiles(rig.repo.path, { '.env': 'A=1' });
    const run = await rig.prepared({ copy: ['.env'] });
    const logs = 'for n in $(seq 30); do touch $n.log; done';
    await run.write(`mkdir -p src/lib empty; echo true > src/lib/run.sh; chmod +x src/lib/run.sh; touch a; ${logs}`);
    const { status, checks } = await run.verify(['src/lib/run.sh']);
    expect(status).toBe('failed');
    expect(checks[0].output).toContain('it:\n  src/lib/run.sh: git ignores it, by "lib/" in .gitignore, line 2');

    await run.write('rm *.log; echo B=2 >> .env; echo Done');
    const { output } = (await run.verify(['false'])).checks[0];
    expect(output).toMatch(/\.env: .*never committed/);
    expect(output).toContain('empty: git does not keep an empty folder');
  });

  test("one run's copies and variables never reach another", async ({ rig, expect }) => {
    writeFiles(rig.repo.path, { '.env': 'private' });
    const setup = ['echo "[$MODE]" > mode'];
    for (const [workplace, seen] of [
      [{ copy: ['.env'], env: { MODE: 'first' } }, '[first]\nprivate'],
      [{ env: { MODE: 'first' } }, '[first]'],
      [{}, '[]'],
    ] as const) {
      const run = await rig.prepared({ setup, ...workplace });
      expect((await run.verify(['cat mode .env 2>/dev/null; true'])).checks[0].output).toBe(seen);
    }
  });

  test('submodules are as the commit has them, whatever an earlier check did there', async ({ rig, expect }) => {
    const library = new Repository(join(rig.dir, 'library'), rig.env);
    library.commit({ version: '1' });
    rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.path, 'lib');
    rig.repo.commit();
    const run = await rig.prepared();
    for (const file of ['a', 'b']) {
      await run.write(`touch ${file}`);
      const { checks } = await run.verify(['ls lib; echo 2 > lib/version', 'cat lib/version; touch lib/left']);
      expect(checks.map(({ output }) => output)).toEqual(['version', '1']);
    }
    expect(await run.do(run.reader('echo 3 > lib/version; echo Fine'))).toMatchObject({ tampered: true });
  });

  test('files are converted by the attributes of the commit at hand', async ({ rig, expect }) => {
    const run = await rig.prepared();
    expect((await run.verify(['echo $(wc -c < README.md)'])).checks[0].output).toBe('7');
    await run.write("echo '*.md text eol=crlf' > .gitattributes");
    expect((await run.verify(['echo $(wc -c < README.md)'])).checks[0].output).toBe('8');
  });

  test('what a person does in the worktree during a check or a review stays, and is held against nobody', async ({
    rig,
    expect,
  }) => {
    const run = await rig.prepared();
    const wait = (name: string) => `touch '${rig.file(name)}'; ${waitFor(rig.file('go'))}; echo Fine`;
    const check = await run.start(run.checks([wait('checking')]));
    await rig.appears('checking');
    const review = await run.start(run.reader(wait('reading')));
    await rig.appears('reading');
    writeFiles(run.path, { 'README.md': 'By hand', notes: 'By hand' });
    rig.touch('go');
    expect([await check.result(), await review.result()]).toMatchObject([{ status: 'passed' }, { tampered: false }]);
    expect([run.read('README.md'), run.read('notes')]).toEqual(['By hand', 'By hand']);
  });

  test('a reader can read a commit whose setup fails', async ({ rig, expect }) => {
    const run = await rig.prepared({ setup: ['echo more >> README.md; test ! -e broken'] });
    await run.write('touch broken');
    expect(await run.do(run.reader('cat README.md'))).toMatchObject({ answer: 'Sample', tampered: false });
  });

  test("what a reader's CLI would load has another name during its call, and only then", async ({ rig, expect }) => {
    writeFiles(rig.env.HOME, { '.gemini/settings.json': '{"context": {"fileName": ["RULES.md"]}}' });
    const run = await rig.prepared({ setup: ['touch .env'] });
    await run.write('mkdir .gemini a; touch .gemini/GEMINI.md a/RULES.md GEMINI.md.inert; ln -s README.md GEMINI.md');
    const list = "find . ! -type d ! -name .git ! -path './.countersign/*' | LC_ALL=C sort | xargs";
    const work = run.reader(`{ echo "$brief"; ${list}; } > '${rig.file('seen')}'`);
    expect(await run.do({ ...work, agent: { ...work.agent, engine: 'gemini' } })).toMatchObject({ tampered: false });
    const [note, files] = rig.read('seen').split('\n');
    expect(note).toContain('"a/RULES.md.inert"');
    expect(files).toMatch(/^.\/.env.inert .\/.gemini.inert\/GEMINI.md .*GEMINI.md.inert.inert .*a\/RULES.md.inert$/);
    expect((await run.verify([list])).checks[0].output).toMatch(/^.\/.env .\/.gemini\/GEMINI.md .*a\/RULES.md$/);
  });

  test("releasing a run's worktree removes the checkout that it had last", async ({ rig, expect }) => {
    const run = await rig.prepared();
    const [{ output: folder }] = (await run.verify(['pwd'])).checks;
    expect(existsSync(folder)).toBe(true);
    await run.do({ kind: 'release', order: run.order });
    expect(existsSync(folder)).toBe(false);
  });

  test("search paths that lead into the user's checkout are left out, by name", async ({ rig, expect }) => {
    const [inside, outside] = [join(rig.repo.path, '.venv'), join(rig.dir, 'venv')];
    writeFiles(outside, { 'pyvenv.cfg': '', 'lib/python3.12/site-packages/app.pth': `${rig.repo.path}/src\n` });
    Object.assign(rig.env, { VIRTUAL_ENV: outside, PATH: `${inside}/bin:${outside}/bin:${rig.env.PATH}` });
    const env = { PYTHONPATH: `src:${rig.repo.path}/src`, NODE_OPTIONS: '--no-warnings', DATA: rig.repo.path };
    const run = rig.run({ env });
    const [warning] = (await run.prepare()).warnings;
    for (const named of [`VIRTUAL_ENV (${outside})`, `PATH (${inside}/bin)`, 'PYTHONPATH'])
      expect(warning).toContain(named);

    const look = 'echo "[$VIRTUAL_ENV] $(echo $PATH | grep -c venv) $PYTHONPATH $NODE_OPTIONS $DATA"';
    const { checks } = await run.verify([look, 'false']);
    expect(checks.map(({ output }) => output)).toEqual([`[] 0 src --no-warnings ${rig.repo.path}`, warning]);
    expect((await run.write(look)).answer).toBe(checks[0].output);
  });

  test("what the system's Python would load from the user's checkout is found in the run's first", async ({
    rig,
    expect,
  }) => {
    rig.repo.commit({ 'src/a.py': '', 'tools/b/__init__.py': '' });
    writeFiles(join(rig.dir, 'system'), {
      'bin/python3': '#!/bin/sh',
      'lib/python3.12/site-packages/a.pth': `${rig.repo.path}/src\n/elsewhere\n`,
      'lib/python3.12/site-packages/__editable___b_finder.py': `MAPPING = {'b': '${rig.repo.path}/tools/b'}\n`,
    });
    rig.env.PATH = `${rig.dir}/system/bin:${rig.env.PATH}`;
    const run = await rig.prepared();
    const look = 'echo $(echo "$PYTHONPATH" | sed "s#$PWD#.#g" | tr : " " | xargs -n1 | sort)';
    expect((await run.verify([look])).checks[0].output).toBe('./src ./tools');
    expect((await run.write(look)).answer).toBe('./src ./tools');
  });

  test("a copied folder that leads back into the user's checkout is refused, by name", async ({ rig, expect }) => {
    const { path } = rig.repo;
    rig.repo.commit({ 'packages/app/index.js': '' });
    writeFiles(path, { '.venv/lib/app.pth': `${path}/src\n`, 'node_modules/other/index.js': '' });
    symlinkSync('../packages/app', join(path, 'node_modules/app'));
    symlinkSync('README.md', join(path, '.env'));
    const outcome = async (pattern: string) => {
      const result = await rig.run({ copy: [pattern] }).prepare();
      return result.failure?.message ?? result.message;
    };
    expect(await outcome('.venv')).toMatch(/"\.venv".*leads back.*app\.pth/);
    expect(await outcome('node_modules')).toMatch(/"node_modules".*leads back.*node_modules\/app is a link/);
    expect(await outcome('.env')).toBeUndefined();
  });

  test("checks and writers see the whole commit, though the user's checkout is sparse", async ({ rig, expect }) => {
    rig.repo.commit({ 'in/a': '1', 'out/b': '1' });
    rig.repo.git('sparse-checkout', 'set', '--sparse-index', 'in');
    const run = await rig.prepared();
    await run.write('cp out/b out/c; git update-index --skip-worktree out/b; echo 2 > out/b');
    const { checks } = await run.verify([`${LIST}; git sparse-checkout set in`, LIST]);
    expect(checks.map(({ output }) => output)).toEqual(Array(2).fill('./README.md ./in/a ./out/b ./out/c'));
    expect([run.changed, existsSync(join(rig.repo.path, 'out'))]).toEqual([['out/b', 'out/c'], false]);
  });
}
