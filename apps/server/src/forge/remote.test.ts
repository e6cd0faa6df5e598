import { once } from 'node:events';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { Repository, writeFiles } from '../../../../test/support/repository.ts';
import { remoteForBranches, upstreamOf } from './remote.ts';
import { mergeRequestLink, TransferError } from './remote-output.ts';

let dir: string;
let env: NodeJS.ProcessEnv;
let repo: Repository;
let bare: string;

beforeEach(() => {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'remote-')));
  env = { PATH: process.env.PATH, HOME: dir };
  repo = new Repository(join(dir, 'clone'), env);
  bare = join(dir, 'remote.git');
  repo.git('clone', '--quiet', '--bare', '--template=', '.', bare);
  repo.git('remote', 'add', 'origin', bare);
  return () => rmSync(dir, { recursive: true });
});

const origin = (more: NodeJS.ProcessEnv = {}) => remoteForBranches(repo.path, 'main', { ...env, ...more });

test('a push can be repeated, never overwrites a commit, and runs no hook of the clone', async () => {
  writeFiles(repo.path, { '.git/hooks/pre-push': '#!/bin/sh\nexit 1\n' });
  const remote = await origin();
  const theirs = repo.commit({ 'theirs.txt': '1' });
  expect(await remote.fetch('work')).toBeNull();
  for (const _ of [1, 2]) expect(await remote.push(theirs, 'work')).toEqual({ pushed: true, link: null });
  repo.git('reset', '--hard', 'HEAD^');
  expect(await remote.push(repo.commit({ 'ours.txt': '1' }), 'work')).toEqual({ pushed: false });
  expect(await remote.fetch('work')).toBe(theirs);
});

test("a refusal comes in the remote's words, without escapes or logins", async () => {
  const words = '\\033[31mSign your commits\\033[0m, see https://ci:hunter2@git.example/rules\\n';
  writeFiles(bare, { 'hooks/pre-receive': `#!/bin/sh\nprintf '${words}'\nexit 1\n` });
  await expect((await origin()).push(repo.commit({ a: '1' }), 'work')).rejects.toMatchObject({
    message: expect.stringMatching(/hook declined\)\nremote: Sign your commits, see https:\/\/git\.example\/rules\n/),
    isOutage: false,
  });
});

test("the user's credential helper is used, and nothing may ask for a password", async () => {
  const logins: unknown[] = [];
  const server = createServer(({ headers: { authorization } }, response) => {
    logins.push(authorization);
    response.writeHead(authorization ? 503 : 401, { 'www-authenticate': 'Basic' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const asked = join(dir, 'asked');
  const ask = join(dir, 'ask');
  writeFiles(dir, {
    ask: `#!/bin/sh\ntouch ${asked}\n`,
    ssh: '#!/bin/sh\necho "[$SSH_ASKPASS] $SSH_ASKPASS_REQUIRE $SSH_AUTH_SOCK" >&2\n(: </dev/tty) 2>/dev/null && "$ASK"\nexit 255\n',
  });
  const prompts = { GIT_ASKPASS: ask, SSH_ASKPASS: ask, ASK: ask };
  repo.git('config', 'core.askPass', ask);
  repo.git('remote', 'set-url', 'origin', `http://127.0.0.1:${(server.address() as AddressInfo).port}/ledger.git`);
  await expect((await origin(prompts)).fetch('main')).rejects.toThrow('terminal prompts disabled');

  repo.git('config', 'credential.helper', '!f() { echo username=me; echo password=$HOST_KEY; }; f');
  await expect((await origin({ HOST_KEY: 'made-up' })).fetch('main')).rejects.toMatchObject({ isOutage: true });
  expect(logins.at(-1)).toBe(`Basic ${btoa('me:made-up')}`);

  repo.git('remote', 'set-url', 'origin', 'git@127.0.0.1:ledger.git');
  const overSsh = await origin({ ...prompts, GIT_SSH_COMMAND: join(dir, 'ssh'), SSH_AUTH_SOCK: '/keys' });
  await expect(overSsh.fetch('main')).rejects.toThrow('[] never /keys');
  expect(existsSync(asked)).toBe(false);
});

test.each([
  ['ssh: connect to host git.example port 22: Operation timed out', true],
  ['fatal: unable to access: CONNECT tunnel failed, response 503', true],
  ['fatal: unable to access: gnutls_handshake() failed: The TLS connection was non-properly terminated.', true],
  ['[remote rejected] (failure)\nremote: fatal error in commit_refs', true],
  ['fatal: unable to access: CONNECT tunnel failed, response 407', false],
  ['error: RPC failed; HTTP 413\nfatal: the remote end hung up unexpectedly', false],
])('whether %j is an outage', (output, isOutage) => {
  expect(new TransferError('It failed', output).isOutage).toBe(isOutage);
});

test('the remote is the one that git would use', async () => {
  const upstream = () => upstreamOf(repo.path, 'main', env).then(({ remote, branch }) => `${remote.name}/${branch}`);
  repo.git('remote', 'rename', 'origin', 'team');
  expect([(await origin()).name, await upstream()]).toEqual(['team', 'team/main']);
  repo.git('remote', 'add', 'fork', bare);
  await expect(origin()).rejects.toThrow('several remotes');
  repo.git('config', 'branch.main.remote', 'team');
  repo.git('config', 'branch.main.merge', 'refs/heads/main');
  repo.git('config', 'remote.pushDefault', 'fork');
  expect([(await origin()).name, await upstream()]).toEqual(['fork', 'team/main']);
  for (const name of ['team', 'fork']) repo.git('remote', 'remove', name);
  await expect(origin()).rejects.toThrow('has no remote');
});

test('a branch that follows one of another name is pushed there only if git would do so', async () => {
  const target = () => upstreamOf(repo.path, 'topic', env).then(({ remote, branch }) => `${remote.name}/${branch}`);
  repo.git('fetch', '--quiet', 'origin');
  repo.git('switch', '--quiet', '--create', 'topic', 'origin/main');
  await expect(target()).rejects.toThrow('follows origin/main, which has another name');
  repo.git('config', 'push.default', 'current');
  expect(await target()).toBe('origin/topic');
  repo.git('config', 'push.default', 'upstream');
  expect(await target()).toBe('origin/main');
  repo.git('remote', 'add', 'fork', bare);
  repo.git('config', 'remote.pushDefault', 'fork');
  expect(await target()).toBe('fork/topic');
});

test.each([
  [
    'To create a merge request for a, visit:\n  https://git.example/new?a%5Bb%5D=c  ',
    'https://git.example/new?a%5Bb%5D=c',
  ],
  [
    "See https://git.example/rules\n\nCreate a new pull request for 'a':\n  http://git.example/c",
    'http://git.example/c',
  ],
  ['Create pull request for a: \u001b[1mhttps://me:key@git.example/"<b>\u001b[0m', 'https://git.example/%22%3Cb%3E'],
  ['Create pull request for a:\n  javascript:alert(1)//https://git.example', null],
  ['Maintenance tonight:\n  https://status.example', null],
])('the link in %j', (words, link) => {
  expect(mergeRequestLink(`${words.replace(/^/gm, 'remote: ')}\nTo https://git.example/ledger.git`)).toBe(link);
});
