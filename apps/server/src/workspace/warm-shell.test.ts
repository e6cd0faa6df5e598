import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { type Invocation, NOT_FOUND, startInWarmShell } from './warm-shell.ts';

const HOSTILE = `it's "$(exit 9)" \`exit 9\` \\n %s * \n ā€🙂`;

function start(command: string[], more: Partial<Invocation> = {}) {
  const [out, err]: Buffer[][] = [[], []];
  const env = { PATH: '/usr/bin:/bin', ...more.env };
  const pipes = { stdout: (chunk: Buffer) => out.push(chunk), stderr: (chunk: Buffer) => err.push(chunk) };
  const started = startInWarmShell({ command, cwd: tmpdir(), ...more, env, ...pipes });
  const ended = started?.code.then((code) => {
    started.release();
    return { code, group: started.group, stdout: Buffer.concat(out), stderr: Buffer.concat(err).toString() };
  });
  return { started, ended };
}

const run = (command: string[], more?: Partial<Invocation>) => start(command, more).ended as Promise<Ended>;
type Ended = { code: number | null; group: number; stdout: Buffer; stderr: string };

test('arguments and variables arrive as they are, and the next command in the shell sees none', async () => {
  const script = 'printf %s "$1"; printf %s "$WORD" >&2; exit 7';
  const first = await run(['sh', '-c', script, 'sh', HOSTILE], { env: { WORD: HOSTILE } });
  expect([first.code, String(first.stdout), first.stderr]).toEqual([7, HOSTILE, HOSTILE]);
  expect(await run(['sh', '-c', script])).toMatchObject({ group: first.group, stderr: '' });
});

test('input and output may be any bytes, and a command without input cannot read the script', async () => {
  const input = Buffer.concat([Buffer.from('-\x001%s\\'), randomBytes(3000)]);
  expect((await run(['cat'], { input })).stdout).toEqual(input);
  expect((await run(['cat'])).stdout).toHaveLength(0);
  expect((await run(['head', '-c', '3000001', '/dev/zero'])).stdout.length).toBe(3_000_001);
});

test('commands side by side keep their outputs apart', async () => {
  const words = Array.from({ length: 12 }, (_, index) => `word ${index}`);
  const ends = await Promise.all(words.map((word) => run(['printf', '%s', word])));
  expect(ends.map(({ stdout }) => String(stdout))).toEqual(words);
});

test('a missing folder or program is reported, and nothing runs', async () => {
  expect(await run(['echo', 'ran'], { cwd: '/no/such/folder' })).toMatchObject({
    code: NOT_FOUND,
    stdout: Buffer.of(),
  });
  expect((await run(['no-such-program'])).code).toBe(NOT_FOUND);
});

test('a command that is killed has no code, with or without its shell, and the next one runs', async () => {
  expect((await run(['sh', '-c', 'kill -9 $$'])).code).toBeNull();
  expect((await run(['sh', '-c', 'kill -9 0'])).code).toBeNull();
  expect((await run(['true'])).code).toBe(0);
});

test('what a shell could not pass on exactly is declined', () => {
  const cases = [{ env: { 'a.b': 'c' } }, { env: { UID: '1' } }, { env: { A: '\0' } }, { input: 'x'.repeat(5000) }];
  for (const more of cases) expect(start(['true'], more).started).toBeNull();
});
