// Changes one setting in a file that a person wrote, and leaves every other byte as it is.

import { existsSync } from 'node:fs';
import { access, chmod, constants, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, parseDocument } from 'yaml';
import { Refusal } from '../core/model/refusal.ts';
import { withPlainMarks, YamlSource } from './yaml-source.ts';

/** `key` is at the top level, and `word` needs no quotes in YAML. They are quoted only where the file may be JSON. */
export function withSetting(text: string, key: string, word: string): string {
  const splice = (start: number, end: number, inserted: string): string =>
    text.slice(0, start) + inserted + text.slice(end);
  const { contents } = parseDocument(withPlainMarks(text));
  const map = isMap(contents) ? contents : null;
  const value = map?.items.find((pair) => isScalar(pair.key) && isKey(String(pair.key.value), key))?.value;
  if (isNode(value)) {
    const [start, end] = value.range;
    return splice(start, end, text[start] === '"' ? `"${word}"` : word);
  }
  const start = map?.range[0] ?? 0;
  if (map?.flow) {
    const [space = ''] = text.slice(start + 1).match(/^\s*/) ?? [];
    return splice(start + 1, start + 1, `${space}"${key}": "${word}"${map.items.length > 0 ? ',' : ''}`);
  }
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const [indent = ''] = text.slice(0, start).match(/ *$/) ?? [];
  const end = text.match(/^\.\.\.\s*$/m)?.index ?? text.length;
  const startsLine = end === 0 || text[end - 1] === '\n';
  return splice(end, end, `${startsLine ? '' : newline}${indent}${key}: ${word}${newline}`);
}

/** Keys are read without regard to case. */
const isKey = (written: string, key: string): boolean => written.toLowerCase() === key.toLowerCase();

function meaningOf(path: string, text: string): Record<string, unknown> {
  const entries = Object.entries(new YamlSource(path, text).value as object);
  return Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));
}

/** Through a link and with the same permissions. A crash or a full disk leaves the old text. */
async function replaceText(path: string, text: string): Promise<void> {
  if (!existsSync(path)) return writeFile(path, text, { mode: 0o600 });
  const file = await realpath(path);
  const draft = `${file}.new-${process.pid}`;
  await access(file, constants.W_OK);
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await chmod(draft, (await stat(file)).mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The file need not exist. It is left alone if the edit would change the meaning of anything else in it. */
export async function writeSetting(path: string, key: string, word: string): Promise<void> {
  try {
    const before = existsSync(path) ? await readFile(path, 'utf8') : '';
    const after = withSetting(before, key, word);
    if (!isDeepStrictEqual(meaningOf(path, after), { ...meaningOf(path, before), [key.toLowerCase()]: word }))
      throw new Error('its layout is too unusual');
    await replaceText(path, after);
  } catch (error) {
    const cause = (error as Error).message;
    throw new Refusal('conflict', `${path} could not be changed (${cause}). Write "${key}: ${word}" in it yourself.`);
  }
}
