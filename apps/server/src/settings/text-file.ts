import { readFile, stat } from 'node:fs/promises';
import { formatBytes } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

async function readBytes(path: string, maxBytes: number): Promise<Buffer | null> {
  try {
    const stats = await stat(path);
    // A pipe or a device could be read for ever.
    if (!stats.isFile()) throw new Refusal('invalid', `${path} is not a regular file.`);
    if (stats.size > maxBytes)
      throw new Refusal('invalid', `${path} is larger than the limit of ${formatBytes(maxBytes)}. Shorten it.`);
    return await readFile(path);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return null;
    throw new Refusal('invalid', `Cannot read ${path}: ${message}`);
  }
}

/** The text of a file that a person wrote, without a byte-order mark and with plain newlines. Null if there is none. */
export async function readTextFile(path: string, maxBytes: number): Promise<string | null> {
  const bytes = await readBytes(path, maxBytes);
  if (!bytes) return null;
  const notText = new Refusal('invalid', `${path} is not UTF-8 text. Save it as UTF-8.`);
  if (bytes.includes(0)) throw notText;
  try {
    return utf8.decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw notText;
  }
}
