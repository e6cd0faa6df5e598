import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../error-code.ts';

/** One of a CLI's own files. Empty if it is not there. */
export function readCliFile(folder: string, name: string): string {
  try {
    return readFileSync(join(folder, name), 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return '';
    throw error;
  }
}

/**
 * The first text that a JSON or TOML file gives to this key, at any depth, outside a comment. The files are searched
 * and not parsed, as the CLIs accept more than the standards do.
 */
export function valueIn(text: string, key: string): string | undefined {
  return valuesIn(text, key)[0];
}

export function valuesIn(text: string, key: string): string[] {
  const assignment = new RegExp(`\\b${key}"?\\s*[:=]\\s*(?:"((?:\\\\.|[^"\\\\])*)"|'([^']*)')`, 'g');
  const uncommented = text.replace(/^[ \t]*(#|\/\/).*/gm, '');
  return [...uncommented.matchAll(assignment)].map(
    ([, doubleQuoted, singleQuoted]) => doubleQuoted ?? singleQuoted ?? '',
  );
}

/** The names in a setting that is a variable's name, or a command that may use some. */
export const variablesIn = (value: string): string[] => value.match(/\b[A-Z][A-Z\d_]+\b/g) ?? [];

/** Null for no address, and for the vendor's own. */
export const unlessHost = (vendorHost: string, address: string | undefined): string | null =>
  address && URL.parse(address)?.hostname !== vendorHost ? address : null;
