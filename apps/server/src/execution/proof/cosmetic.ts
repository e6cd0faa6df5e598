// Recognises a hunk that only wraps lines anew, or renames a function's own variables.
import type { LineEdit } from '../../workspace/commit-files.ts';
import { indentationOf, type SourceLines } from './source.ts';

/** In these, neither a line break nor the name of a parameter means anything to a caller. */
const LANGUAGES = /\.([cm]?[jt]s|java|rs|go|c|cc|cpp)$/;
const TOKEN = /[\w$]+|[-+*/<>=!&|?]+|\S/g;

const tokensOf = (lines: string[]): string[] => lines.join('\n').match(TOKEN) ?? [];

/** The new name of each word that differs, or null if anything else does. */
function renames(old: string[], now: string[]): Map<string, string> | null {
  if (old.length !== now.length) return null;
  const names = new Map(old.flatMap((word, index) => (word === now[index] ? [] : [[word, now[index] ?? ''] as const])));
  const isConsistent = old.every((word, index) => (names.get(word) ?? word) === now[index]);
  return isConsistent && new Set(names.values()).size === names.size ? names : null;
}

/** A parameter or a local variable, which is nowhere a property: not in `a.name`, `name: 1` or `{ name }`. */
function isOwnVariable(name: string, text: string): boolean {
  const declared = String.raw`^[ \t]+(var|let|const) ${name}\b|\b(function|fn|func)\b[\w ]*\((\w+, )*${name}[,)]`;
  const asProperty = String.raw`\.${name}\b|\b${name}\s*:|\{[^{}();]*\b${name}\s*[,}]`;
  return /^\w+$/.test(name) && new RegExp(declared, 'm').test(text) && !new RegExp(asProperty).test(text);
}

export function isCosmetic(
  before: SourceLines,
  after: SourceLines,
  { oldStart, oldEnd, start, end }: LineEdit,
): boolean {
  if (!LANGUAGES.test(after.path)) return false;
  const [old, now] = [before.code.slice(oldStart, oldEnd), after.code.slice(start, end)];
  const [oldShape, newShape] = [before.shape.slice(oldStart, oldEnd), after.shape.slice(start, end)];
  const names = renames(tokensOf(old), tokensOf(now));
  if (!names) return false;

  const rest = after.shape.slice(end);
  const length = rest.findIndex((line) => line !== '' && indentationOf(line) === 0);
  const usedLater = tokensOf(length < 0 ? rest : rest.slice(0, length));
  const count = (lines: string[], name: string): number => tokensOf(lines).filter((word) => word === name).length;
  return [...names].every(
    ([from, to]) =>
      isOwnVariable(from, oldShape.join('\n')) &&
      !usedLater.includes(from) &&
      count(before.code, to) === 0 &&
      // The shape has no strings, and a changed string is no rename.
      count(newShape, to) === count(now, to),
  );
}
