// What a confined process finds of the user's own files.
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import type { AgentWork } from '../../apps/server/src/core/model/jobs.ts';
import { findExecutable } from '../../apps/server/src/execution/executables.ts';
import { Repository, type Rig, type RigTest, type Run, waitFor, writeFiles } from './rig.ts';

export function confined(rig: Rig, workplace = {}) {
  rig.surroundings.sandbox = 'required';
  return rig.prepared(workplace);
}

const BUBBLEWRAPS = ['with', 'without'] as const;

/** Bubblewrap below 0.11 knows no overlays. */
function useBubblewrap(rig: Rig, overlays: (typeof BUBBLEWRAPS)[number]) {
  const refusing = `case " $* " in *' --overlay '*) exit 1;; esac; exec '${findExecutable('bwrap', rig.env.PATH)}' "$@"`;
  if (overlays === 'without') writeFiles(rig.dir, { 'bin/bwrap': script(refusing) });
}

/** Files that each hold "SECRET" and their own name. */
const secrets = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, `SECRET ${name}\n`]));
const script = (line: string) => `#!/bin/sh\n${line}\n`;

/** Shell that notes every secret that can be read anywhere in the test's folder. */
const search = (rig: Rig, who: string) =>
  `grep -rsho 'SECRE[T] [^ ]*' '${rig.dir}' --exclude-dir=tmp | sort -u > '${rig.file(who)}'`;
const found = (rig: Rig, who: string) => rig.read(who).replaceAll('SECRET ', '').split('\n').filter(Boolean);

function link(target: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** As git's credential store and most editors write a file. */
function replace(path: string, text: string) {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

export function hiddenFiles(test: RigTest) {
  test('logins and untracked files are hidden, but for those of registries from setup, and what is exposed', async ({
    rig,
    expect,
  }) => {
    const home = rig.env.HOME;
    writeFiles(
      home,
      secrets(`.ssh/id .netrc .bash_history .config/gh/hosts.yml .config/unheard-of/login .claude/.credentials.json
        .cache/huggingface/token .cache/ms-playwright/mcp-chrome-profile/Cookies .fly/config.yml code/other/.env
        .pypirc .npmrc .cargo/credentials.toml .gradle/gradle.properties .kube/config`),
    );
    writeFiles(home, { '.fly/bin/fly': script('true') });
    writeFiles(
      rig.dir,
      secrets('dotfiles/aws/credentials dotfiles/gemrc xdg/gcloud/adc gpg/key codex/auth.json second/login'),
    );
    link(join(rig.dir, 'dotfiles/aws'), join(home, '.aws'));
    link('../dotfiles/gemrc', join(home, '.gemrc'));
    Object.assign(rig.env, {
      XDG_CONFIG_HOME: join(rig.dir, 'xdg'),
      GNUPGHOME: join(rig.dir, 'gpg'),
      CODEX_HOME: join(rig.dir, 'codex'),
    });
    Object.assign(rig.surroundings, { expose: ['~/.kube'], agentFolders: [join(rig.dir, 'second')] });
    rig.repo.git('worktree', 'add', '--detach', join(rig.dir, 'linked'));
    writeFiles(rig.dir, secrets('linked/.env'));
    writeFiles(rig.repo.path, { ...secrets('.env'), '.git/hooks/pre-commit': script(search(rig, 'hook')) });

    const run = await confined(rig, { setup: [search(rig, 'setup')] });
    expect(found(rig, 'setup').join(' ')).toBe(
      '.cargo/credentials.toml .gradle/gradle.properties .kube/config .npmrc dotfiles/gemrc',
    );
    await run.write(`${search(rig, 'agent')}; touch a`);
    await run.verify([`cat ~/code/other/.env ${home}/.netrc; ${search(rig, 'check')}`]);
    for (const who of ['agent', 'hook', 'check']) expect(found(rig, who), who).toEqual(['.kube/config']);
  });

  test('a login that appears or is replaced during a call stays hidden, and so does a key agent', async ({
    rig,
    expect,
  }) => {
    const home = rig.env.HOME;
    writeFiles(home, secrets('.git-credentials'));
    writeFiles(rig.dir, { 'cargo/bin/cargo': script('true'), 'cargo/credentials': '', 'sockets/other': '' });
    Object.assign(rig.env, { CARGO_HOME: join(rig.dir, 'cargo'), SSH_AUTH_SOCK: join(rig.dir, 'sockets/agent') });
    const keys = createServer().listen(rig.env.SSH_AUTH_SOCK);
    await once(keys, 'listening');
    rig.repo.git('remote', 'add', 'origin', 'https://me:hunter2-in-url@example.com/a.git');
    const run = await confined(rig);
    const before = readdirSync(home);
    const look = `${search(rig, 'agent')}; git remote get-url origin; ls '${rig.dir}/sockets' "$CARGO_HOME/bin"`;
    const step = await run.start(run.writer(`touch '${rig.file('begun')}'; ${waitFor(rig.file('go'))}; ${look}`));
    await rig.appears('begun');
    expect(readdirSync(home), 'no mount point is left in the home').toEqual(before);
    for (const name of ['home/.git-credentials', 'home/.netrc', 'cargo/credentials', 'cargo/credentials.toml'])
      replace(join(rig.dir, name), `SECRET ${name}`);
    rig.repo.git('config', 'http.extraHeader', 'SECRET header');
    rig.touch('go');
    const { answer } = await step.result();
    keys.close();
    expect(found(rig, 'agent')).toEqual([]);
    expect(answer).toMatch(/^https:\/\/example.com\/a.git\n.*cargo\n.*sockets:\nother$/s);
  });

  test("git keeps the user's settings and submodules, without the logins in them", async ({ rig, expect }) => {
    const library = new Repository(join(rig.dir, 'library'), rig.env);
    library.commit({ 'lib.txt': 'library' });
    rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.path, 'lib');
    rig.repo.commit();
    rig.repo.git('remote', 'add', 'origin', 'https://hunter2@example.com/a.git');
    rig.repo.git('-C', 'lib', 'config', 'http.extraHeader', 'Authorization: hunter2');
    writeFiles(rig.env.HOME, {
      'dotfiles/git': '[include]\npath = ~/.gitconfig.local\n[core]\nexcludesFile = ~/.ignored\n',
      '.gitconfig.local': `[user]\nname = "A \\"B\\" C"\nemail = a@example.com\n[url "https://x:hunter2@example.com/"]\ninsteadOf = ex:
[http "https://example.com"]\nextraHeader = Authorization: hunter2\n[credential]\nhelper = "!echo password=hunter2"\n`,
      '.ignored': '*.log\n',
    });
    link('dotfiles/git', join(rig.env.HOME, '.gitconfig'));
    const look = (who: string) =>
      `touch a.log; { git config user.name; git status -s; git -C lib log -1 --format=%s; git config -l | grep hunte[r]2; grep -rsl hunte[r]2 '${rig.dir}'; } > '${rig.file(who)}'; true`;
    const run = await confined(rig, { setup: [look('setup')] });
    rig.repo.git('-C', join(run.path, 'lib'), 'remote', 'add', 'other', 'https://x:hunter2@example.com/lib.git');
    await run.write(look('agent'));
    for (const who of ['setup', 'agent']) expect(rig.read(who), who).toBe('A "B" C\nChange');
  });

  test('toolchains in the home, and hooks that are kept in the checkout, work with no setting', async ({
    rig,
    expect,
  }) => {
    const home = rig.env.HOME;
    writeFiles(home, {
      '.pyenv/shims/snake': script('exec "$HOME/.pyenv/versions/3/snake"'),
      '.pyenv/versions/3/snake': script('echo pyenv'),
      '.newenv/shims/new': script('cat "$HOME/.newenv/versions/1"'),
      '.newenv/versions/1': 'unknown-manager\n',
      'opt/linked/bin/linked': script('cat "$(dirname "$(readlink -f "$0")")/../lib/name"'),
      'opt/linked/lib/name': 'linked\n',
      '.local/bin/wrapped': script('exec ~/apps/wrapped/run'),
      'apps/wrapped/run': script('echo wrapped'),
      'scripts/check.sh': 'echo script',
      'jdk/release': 'variable\n',
      '.cache/ms-playwright/chromium-1/chrome': script('echo browser'),
    });
    link(join(home, 'opt/linked/bin/linked'), join(home, '.local/bin/linked'));
    rig.env.PATH = `${home}/.pyenv/shims:${home}/.newenv/shims:${home}/.local/bin:${rig.env.PATH}`;
    rig.env.JAVA_HOME = join(home, 'jdk');
    rig.repo.commit({ 'scripts/hook': script('touch hooked') });
    link('../../scripts/hook', join(rig.repo.path, '.git/hooks/pre-commit'));
    const run = await confined(rig);
    await run.write('touch a');
    const browsers = '~/.cache/ms-playwright';
    const { checks } = await run.verify([
      `snake; new; linked; wrapped; sh ~/scripts/check.sh; cat $JAVA_HOME/release; sh -lc snake; ${browsers}/*/chrome; mkdir ${browsers}/chromium-2`,
    ]);
    expect(run.changed).toEqual(['a', 'hooked']);
    expect([checks[0].status, checks[0].output.replaceAll('\n', ' ')]).toEqual([
      'passed',
      'pyenv unknown-manager linked wrapped script variable pyenv browser',
    ]);
  });

  test('the folders that users share are hidden, but for the repository and the toolchains there', async ({
    rig,
    expect,
    onTestFinished,
  }) => {
    const disk = mkdtempSync('/var/tmp/executor-');
    onTestFinished(() => rmSync(disk, { recursive: true }));
    writeFiles(disk, {
      ...secrets('site/.env ann/.bash_history ann/notes ann/.fly/config.yml'),
      'ann/bin/hers': script('cat "$(dirname "$0")/../.nvm/name"'),
      'ann/.nvm/name': 'ann\n',
      'ann/package.json': '{}',
      'ann/.fly/bin/fly': script('true'),
      'ann/.fly/lib/name': '',
      'sdk/bin/tool': script('cat "$(dirname "$0")/../lib/name"'),
      'sdk/lib/name': 'sdk\n',
      'rust/stable/name': 'moved\n',
    });
    link(join(disk, 'rust'), join(rig.env.HOME, '.rustup/toolchains'));
    rig.env.PATH = `${disk}/sdk/bin:${disk}/ann/bin:${disk}/ann/.fly/bin:${disk}/ann:${rig.env.PATH}`;
    const repo = new Repository(join(disk, 'repo'), rig.env);
    const base = repo.commit();
    const run = await confined(rig, { repo: repo.path, base });
    const look = `tool; hers; cat ~/.rustup/toolchains/*/name; git log --format=%s; grep -rsh SECRE[T] ${disk}; true`;
    const { checks } = await run.do({ kind: 'base_check', commands: [look], fresh: true });
    expect(checks[0].output).toBe('sdk\nann\nmoved\nChange');
  });

  test('a program in the home brings along its code, and not the keys around it', async ({ rig, expect }) => {
    const home = rig.env.HOME;
    writeFiles(home, {
      ...secrets(`bin/.env .secrets keys.sh dotfiles/.git/config dotfiles/zshrc code/tool/.git/config
        code/tool/server/.env .config/vpn/login`),
      'bin/deploy': script('. ~/.secrets; . ~/keys.sh'),
      'bin/wrapper': script('. ~/shell/common.sh; sh ~/apps/wrapped/main.sh'),
      'shell/common.sh': 'echo common',
      'apps/wrapped/main.sh': 'cat "$(dirname "$0")/name"',
      'apps/wrapped/name': 'wrapped\n',
      'dotfiles/bin/mine': script('cat "$(dirname "$(readlink -f "$0")")/../lib/name"'),
      'dotfiles/lib/name': 'mine\n',
      'code/tool/bin/tool': script('cat "$(dirname "$(readlink -f "$0")")/../server/name"'),
      'code/tool/server/name': 'tool\n',
      'code/tool/package.json': '{}',
      '.config/vpn/connect': script('true'),
    });
    for (const path of ['dotfiles/bin/mine', 'code/tool/bin/tool', '.config/vpn/connect'])
      link(join(home, path), join(home, 'bin', basename(path)));
    rig.env.PATH = `${home}/bin:${rig.env.PATH}`;
    const run = await confined(rig);
    const { answer } = await run.write(`${search(rig, 'agent')}; wrapper; mine; tool`);
    expect([answer, found(rig, 'agent')]).toEqual(['common\nwrapped\nmine\ntool', []]);
  });

  test("an install gets its own registry's login, and the scripts of an agent's commit none", async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.env.HOME, {
      ...secrets('.cargo/credentials.toml'),
      '.npmrc': 'registry=https://example.com/\n//example.com/:_authToken=made-up\n',
    });
    const seen = `echo "$*:" $(cat ~/.npmrc ~/.cargo/credentials.toml | cut -c -8) >> '${rig.file('seen')}'`;
    writeFiles(rig.dir, { 'bin/npm': script(seen) });
    const run = await confined(rig, { setup: ['npm ci'] });
    const fromGit = `echo '"resolved": "git+ssh://git@example.com/a.git#1"' > package-lock.json`;
    for (const work of ['echo {} > package.json', 'echo {} > .npmrc', `rm .npmrc; ${fromGit}`]) {
      await run.write(work);
      await run.verify(['true']);
    }
    expect(rig.read('seen').split('\n')).toEqual([
      'ci: registry //exampl',
      'ci --ignore-scripts --script-shell=/bin/true: registry //exampl',
      'rebuild: registry',
      'run --if-present prepare: registry',
      'ci: registry',
      'ci: registry',
    ]);
  });

  test("npm builds the base's git dependency without a login", async ({ rig, expect }) => {
    writeFiles(rig.env.HOME, { '.npmrc': '//example.com/:_authToken=made-up\n' });
    writeFiles(rig.dir, { 'bin/npm': script(`echo "$*:" $(grep -c made-up ~/.npmrc) >> '${rig.file('seen')}'`) });
    rig.repo.commit({ 'package-lock.json': '"resolved": "git+https://example.com/a.git#1"\n' });
    const run = await confined(rig, { setup: ['npm ci'] });
    await run.write('echo simple-git@3.1.0: >> package-lock.json');
    await run.verify(['true']);
    expect(rig.read('seen').split('\n')).toEqual([
      'ci: 1',
      'ci --ignore-scripts --script-shell=/bin/true: 1',
      'ci --prefer-offline: 0',
    ]);
  });

  test("on an agent's commit, setup gets a login only to download, or if the base needs it and the manifests are the same", async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.env.HOME, { '.config/uv/uv.toml': 'https://me:pw@index' });
    const note = (name: string) => `echo ${name} $(cat ~/.config/uv/uv.toml) >> '${rig.file('seen')}'`;
    writeFiles(rig.dir, { 'bin/uv': script(note('"$*"')) });
    rig.repo.commit({ 'fetch.sh': `${note('fetch')}; grep -q pw ~/.config/uv/uv.toml`, 'build.sh': note('build') });
    const run = await confined(rig, { setup: ['uv sync --frozen', 'sh ./fetch.sh', 'sh build.sh'] });
    const afterChanging = async (file: string) => {
      await run.write(`echo >> ${file}`);
      rig.touch('seen');
      const { checks } = await run.verify(['true']);
      return { lines: rig.read('seen').split('\n'), output: checks[0].output };
    };
    const [trial, head] = [
      ['sync --frozen https://me:pw@index', 'fetch https://index', 'fetch https://me:pw@index', 'build https://index'],
      ['fetch https://me:pw@index', 'build https://index'],
    ];
    expect((await afterChanging('code')).lines.slice(-6)).toEqual([...trial, ...head]);
    const steered = await afterChanging('fetch.sh');
    expect(steered.lines.at(-1)).toBe('fetch https://index');
    expect(steered.output).toMatch(/as the run changes fetch.sh.*uv.toml\) to "expose"/);
    expect((await afterChanging('pyproject.toml')).lines[0]).toBe('sync --frozen --offline https://index');
    await run.write('rm pyproject.toml; touch README.rst');
    expect((await afterChanging('code')).lines.slice(0, 2)).toEqual([
      'sync --frozen --no-install-local https://me:pw@index',
      'sync --frozen --offline https://index',
    ]);
  });

  test("a worktree's setup gets no login once a writer has left an uncommitted file that steers it", async ({
    rig,
    expect,
  }) => {
    writeFiles(rig.env.HOME, { '.config/uv/uv.toml': 'https://me:pw@index' });
    const install = `mkdir -p .venv; touch .venv/made; echo $(ls .venv; cat ~/.config/uv/uv.toml) >> '${rig.file('seen')}'`;
    writeFiles(rig.dir, { 'bin/uv': script(install) });
    rig.repo.commit({ '.gitignore': '.venv\n.env\n.poetry\n' });
    writeFiles(rig.repo.path, { '.env': 'A=1' });
    const loginsSeenAfter = async (work: string) => {
      const run = await confined(rig, { setup: ['uv sync --frozen'], copy: ['.env'] });
      await run.write(`touch code; ${work}`);
      run.workplace.setup = ['uv sync --frozen', 'uv sync --frozen'];
      rig.touch('seen');
      await run.write('true');
      return rig
        .read('seen')
        .split('\n')
        .filter((line) => line.includes('me:pw'));
    };
    // What setup's own first command makes is no leftover for its second.
    const fresh = 'made https://me:pw@index';
    expect(await loginsSeenAfter('touch .env; echo code > .venv/start.pth')).toEqual([fresh, fresh]);
    expect(await loginsSeenAfter('mkdir -p .poetry/plugins; echo code > .poetry/plugins/a.py')).toEqual([]);
    expect(await loginsSeenAfter('echo A=2 > .env')).toEqual([]);
    // With a changed lock file no login is given, so the environment can stay.
    expect(await loginsSeenAfter('touch uv.lock .venv/used')).toEqual([]);
    expect(rig.read('seen')).toContain('made used https://index');
  });

  test("the login in a registry's address is for setup alone", async ({ rig, expect }) => {
    rig.env.PIP_INDEX_URL = 'https://me:pw@example.com/simple';
    const run = await confined(rig, { setup: [`echo $PIP_INDEX_URL > '${rig.file('setup')}'`] });
    const onBase = rig.read('setup');
    const { answer } = await run.write('touch a; echo $PIP_INDEX_URL');
    const { checks } = await run.verify(['echo $PIP_INDEX_URL']);
    expect([onBase, answer, checks[0].output]).toEqual([
      rig.env.PIP_INDEX_URL,
      'https://example.com/simple',
      'https://example.com/simple',
    ]);
  });

  test("a check can commit and clone, though the user's git does both with keys", async ({ rig, expect }) => {
    const run = await confined(rig);
    await run.write('touch a');
    writeFiles(rig.env.HOME, {
      '.gitconfig': `[user]\nname = A\nemail = a@example.com\n[commit]\ngpgSign\n[url "git@example.com:"]\ninsteadOf = https://example.com/\n`,
    });
    const address = 'git ls-remote --get-url https://example.com/a.git';
    const { checks } = await run.verify([
      `cd "$(mktemp -d)"; git init -q; git commit -q --allow-empty -m a; ${address}`,
    ]);
    expect(checks[0].output).toBe('https://example.com/a.git');
    rig.surroundings.expose = ['~/.ssh'];
    expect((await run.verify([address])).checks[0].output).toBe('git@example.com:a.git');
  });

  test('a hook finds the hooks that it calls only if they exist, and no untracked file', async ({ rig, expect }) => {
    const each = (paths: string) =>
      script(`for hook in ${paths}; do if [ -x "$hook" ]; then "$hook"; fi; done; exit 1`);
    rig.repo.commit({ 'tools/lint': script('echo tracked') });
    writeFiles(rig.repo.path, {
      ...secrets('tools/local'),
      'tools/_/pre-commit': each(`"$0".d/* "$(dirname "$0")/../lint" '${rig.repo.path}'/.git/hooks/pre-commit`),
    });
    writeFiles(rig.env.HOME, {
      'a/linked': script(`echo linked; ${search(rig, 'hook')}`),
      'b/own': script('echo own'),
    });
    link(join(rig.env.HOME, 'a/linked'), join(rig.repo.path, 'tools/_/pre-commit.d/linked'));
    link(join(rig.env.HOME, 'b/own'), join(rig.repo.path, '.git/hooks/pre-commit'));
    rig.repo.git('config', 'core.hooksPath', join(rig.repo.path, 'tools/_'));
    const { commit } = await (await confined(rig)).write('touch a');
    // A worker is sent the folder that git takes its hooks from, and no other.
    const isLocal = existsSync(join(rig.repo.path, '.git/worktrees'));
    expect(commit.output.split('\n').slice(1)).toEqual(['linked', 'tracked', ...(isLocal ? ['own'] : [])]);
    expect(found(rig, 'hook')).toEqual([]);
  });

  test.for(BUBBLEWRAPS)(
    "%s overlays, only what the base left in the repository's caches reaches a later check",
    async (overlays, { rig, expect }) => {
      useBubblewrap(rig, overlays);
      const programs = ['.cache/tool/code', '.npm/code', '.m2/repository/code', '.cache/Cypress/1/code', 'pip/code'];
      writeFiles(rig.env.HOME, Object.fromEntries(programs.map((name) => [name, 'as installed'])));
      rig.env.PIP_CACHE_DIR = join(rig.env.HOME, 'pip');
      const note = (who: string) =>
        `mkdir -p ~/.cache/tool && echo ${who} >> ~/.cache/tool/log && cat ~/.cache/tool/log`;
      const run = await confined(rig);
      const download = 'mkdir -p ~/.cache/Cypress/2; echo downloaded > ~/.cache/Cypress/2/code';
      await run.do({ kind: 'base_check', commands: [`${note('base')}; ${download}`], fresh: true });
      const change = `for f in ${programs.join(' ')}; do echo changed > ~/$f; done 2>/dev/null; mkdir $PIP_CACHE_DIR`;
      await run.write(`${change} && ${note('writer')}`);
      const { checks } = await run.verify([note('build'), note('test')]);
      const reading = await run.do(run.reader(note('reader')));

      const later = await confined(rig);
      const seen = [checks[1].output, reading.answer, (await later.verify([note('check')])).checks[0].output];
      expect(seen.map((text) => text.replaceAll('\n', ' '))).toEqual(['base build test', 'base reader', 'base check']);
      await later.do({ kind: 'base_check', commands: ['cd ~/.cache/tool; mv log moved'], fresh: true });
      expect((await later.verify(['ls ~/.cache/tool'])).checks[0].output).toBe('moved');
      expect((await later.write(`${note('writer')}; cat ~/.cache/Cypress/2/code`)).answer).toBe(
        'writer\nwriter\ndownloaded',
      );
      const other = new Repository(join(rig.dir, 'other'), rig.env);
      const elsewhere = await confined(rig, { repo: other.path, base: other.commit() });
      const { answer } = await elsewhere.do({ ...run.reader(note('reader')), head: elsewhere.workplace.base });
      expect(answer).toBe('reader');
      for (const name of programs) expect(readFileSync(join(rig.env.HOME, name), 'utf8'), name).toBe('as installed');
      expect(existsSync(join(rig.env.HOME, '.cache/tool/log'))).toBe(false);
    },
  );

  test.for(BUBBLEWRAPS)(
    '%s overlays, what setup leaves in the caches stays with its commit, in each copy of the install',
    async (overlays, { rig, expect }) => {
      useBubblewrap(rig, overlays);
      const fetch = (name: string) => `touch ~/.npm/${name}-$(cat package-lock.json)`;
      writeFiles(rig.dir, { 'bin/npm': script(`printf x >> '${rig.file('installs')}'; ${fetch('installed')}`) });
      rig.repo.commit({ 'package-lock.json': 'base' });
      const workplace = { setup: ['npm ci', fetch('made')] };
      const [run, other] = [await confined(rig, workplace), await confined(rig, workplace)];
      await run.write('printf head > package-lock.json');
      const seenBy = async (each: Run) => (await each.verify(['echo $(ls ~/.npm); rm ~/.npm/*'])).checks[0].output;
      expect([await seenBy(run), await seenBy(other), await seenBy(run), rig.read('installs')]).toEqual([
        'installed-base installed-head made-head',
        'installed-base made-base',
        expect.stringMatching(/^installed-base installed-head (made-base )?made-head$/),
        'xx',
      ]);
    },
  );

  test('a writer has what an install downloaded, also for a new lock file', async ({ rig, expect }) => {
    const browser = '~/.cache/Cypress/$(cat package-lock.json)';
    writeFiles(rig.dir, {
      'bin/npm': script(`mkdir -p node_modules ${browser}; echo browser > ${browser}/code`),
      'bin/go': script('echo module > ~/go/pkg/code'),
    });
    rig.repo.commit({ 'package-lock.json': '1' });
    const [node, go] = [
      await confined(rig, { setup: ['npm ci'] }),
      await confined(rig, { setup: ['go mod download'] }),
    ];
    await node.write('printf 2 > package-lock.json');
    const answers = [await node.write(`cat ${browser}/code`), await go.write('cat ~/go/pkg/code')];
    expect(answers.map(({ answer }) => answer)).toEqual(['browser', 'module']);
  });

  test("opencode's login and an agent's state folder are for that agent alone", async ({ rig, expect }) => {
    const own = join(rig.dir, 'own');
    writeFiles(rig.env.HOME, secrets('.local/share/opencode/auth.json .config/opencode/opencode.json'));
    writeFiles(rig.dir, { ...secrets('own/login'), 'bin/opencode': script(search(rig, 'opencode')) });
    rig.surroundings.agentFolders = [own];
    const run = await confined(rig);
    const as = (work: AgentWork, agent: object) => run.do({ ...work, agent: { ...work.agent, ...agent } });
    await as(run.writer(''), { engine: 'acp', command: ['opencode', 'acp'] });
    await as(run.writer(search(rig, 'other')), { engine: 'acp' });
    await as(run.writer(`${search(rig, 'owner')}; touch ${own}/new ~/.made/new`), { stateFolders: [own, '~/.made'] });
    await run.verify([search(rig, 'check')]);
    expect(['opencode', 'other', 'owner', 'check'].map((who) => found(rig, who))).toEqual([
      ['.config/opencode/opencode.json', '.local/share/opencode/auth.json'],
      [],
      ['own/login'],
      [],
    ]);
    expect([own, join(rig.env.HOME, '.made')].map((folder) => existsSync(join(folder, 'new')))).toEqual([true, true]);
    for (const folder of ['~/.', rig.home.root, join(rig.repo.path, '.git/hooks')])
      expect(JSON.stringify(await as(run.writer('true'), { stateFolders: [folder] }))).toContain('cannot be among');
  });

  test.for([
    ['pi', '.pi/agent', { type: 'api_key', key: '!echo ran' }],
    ['opencode', '.local/share/opencode', { type: 'wellknown', key: 'A', token: 'b' }],
  ] as const)(
    "%s can renew a login's tokens, and change nothing else in that file",
    async ([cli, folder, entry], { rig, expect }) => {
      const oauth = { type: 'oauth', access: 'a1', refresh: 'r1', expires: 1 };
      const renewed = { ...oauth, access: 'a2', refresh: 'r2', expires: 2 };
      const before = { anthropic: oauth, 'github-copilot': oauth, groq: { type: 'api', key: 'mine' }, xai: oauth };
      const left = { anthropic: { ...renewed, more: 'x' }, 'github-copilot': renewed, groq: entry, added: entry };
      writeFiles(rig.env.HOME, { [`${folder}/auth.json`]: JSON.stringify(before) });
      const run = await confined(rig);
      const overwrite = `echo '${JSON.stringify(left)}' > ~/${folder}/auth.json`;
      writeFiles(rig.dir, { [`bin/${cli}`]: script(overwrite) });
      const work = run.writer('');
      await run.do({ ...work, agent: { ...work.agent, engine: cli === 'pi' ? 'pi' : 'acp', command: [cli] } });
      const after = JSON.parse(readFileSync(join(rig.env.HOME, folder, 'auth.json'), 'utf8'));
      expect(after).toEqual({ ...before, anthropic: renewed });
    },
  );

  test("an agent can renew its login and keep its conversation, and can leave nothing else in its CLI's folder", async ({
    rig,
    expect,
  }) => {
    const folder = join(rig.env.HOME, '.claude');
    const login = join(folder, '.credentials.json');
    const token = (accessToken: string) => JSON.stringify({ accessToken }, null, 2);
    writeFiles(rig.env.HOME, {
      'dotfiles/settings.json': '{"hooks":"~/guards/stop"}',
      'guards/stop': script('echo guard'),
      '.claude/.credentials.json': token('first'),
      '.claude/skills/a.md': 'skill',
      '.claude/projects/-mine/memory/MEMORY.md': 'notes',
    });
    link('../dotfiles/settings.json', join(folder, 'settings.json'));
    const run = await confined(rig);
    const project = `projects/${run.path.replace(/[^a-z0-9]/gi, '-')}`;
    const steps = [
      'cd ~/.claude',
      `{ cat skills/a.md .credentials.json; ls projects; cat ~/guard*/*; } > '${rig.file('seen')}'`,
      'mkdir -p projects/-mine/memory; mv skills moved',
      `for f in CLAUDE.md settings.json skills/b.md projects/-mine/memory/MEMORY.md ../.claude.json ${project}/talk; do echo left > $f; done`,
      `echo '{"accessToken":"second","more":1}' > new; mv new .credentials.json; ${waitFor(rig.file('replaced'))}`,
      `until grep -q third .credentials.json; do sleep 0.02; done; printf '${token('fourth')}' > .credentials.json`,
    ];
    const work = run.writer(steps.join('\n'));
    const step = await run.start({ ...work, agent: { ...work.agent, engine: 'claude' } });
    await expect.poll(() => readFileSync(login, 'utf8'), { timeout: 20_000 }).toBe(token('second'));
    replace(login, token('third'));
    rig.touch('replaced');
    await step.result();
    expect(rig.read('seen')).toBe(
      `skill${token('first')}${project.slice('projects/'.length)}\n${script('echo guard').trim()}`,
    );
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
    expect(
      Object.fromEntries(files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')])),
    ).toEqual({
      '.credentials.json': token('fourth'),
      'settings.json': '{"hooks":"~/guards/stop"}',
      'a.md': 'skill',
      'MEMORY.md': 'notes',
      talk: 'left\n',
    });
  });
}
