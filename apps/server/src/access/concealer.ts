// Hides from a text whatever the settings say that could be a secret. Only what is known to be harmless is shown.
import type { RunSettings } from '@countersign/shared';

export type Concealer = (text: string) => string;

export const HIDDEN = '(hidden)';

/** Anything shorter would also match ordinary words. */
const MIN_LENGTH = 8;
/** A regular expression cannot hold a literal of any length, so a long text is matched in pieces. */
const PIECE = /[\s\S]{1,1000}(?:[\s\S]{1,1000}$)?/g;
const PROGRAM = /^[\w./-]+$/;
const EVERYDAY_WORD =
  /^(run|exec|test|ci|install|sync|fetch|restore|download|mod|build|check|typecheck|lint|format|fmt|vet|clippy|verify|\.|\.\/\.\.\.|--[a-z-]+|-[a-z])$/;
const FILE_NAME = /^(?!\/\/)[\w./-]+\.[a-z]{1,4}$/;
const BETWEEN_WORDS = /[\s'"`\\=,;:@&?|<>()[\]{}]+/;
/** Everything in a URL between the scheme and the host. */
const URL_LOGIN = /(?<=:\/\/)[^/\s]{1,1000}(?=@)/g;

/** The program and the everyday words that follow it. `number` keeps two commands apart that begin alike. */
function shownCommand(command: string, number: number): string {
  const words = command.split(' ');
  const end = words.findIndex((word, place) => !(place === 0 ? PROGRAM : EVERYDAY_WORD).test(word));
  return end < 0 ? command : [...words.slice(0, end), `(hidden ${number})`].join(' ');
}

/** A program may repeat one word of its arguments, such as the key that it did not accept. */
export const wordsOf = (text: string): string[] =>
  text.split(BETWEEN_WORDS).filter((word) => !EVERYDAY_WORD.test(word) && !FILE_NAME.test(word));

/** Replaces in one pass, longest first, so that a replacement is never replaced in its turn. */
function replacing(pairs: [hidden: string, shown: string][]): Concealer {
  const shownFor = new Map<string, string>();
  for (const [hidden, shown] of pairs)
    for (const form of [hidden, JSON.stringify(hidden).slice(1, -1)])
      for (const [place, piece] of (form.match(PIECE) ?? []).entries()) shownFor.set(piece, place === 0 ? shown : '');
  if (shownFor.size === 0) return (text) => text;
  const longestFirst = [...shownFor.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (hidden) => shownFor.get(hidden) ?? HIDDEN);
}

/** Output is kept a line at a time, so each line of a value is hidden by itself. */
export const linesToHide = (values: string[]): string[] =>
  values.flatMap((value) => value.split('\n')).filter((line) => line.length >= MIN_LENGTH);

const hiding = (values: string[]): [string, string][] => linesToHide(values).map((line) => [line, HIDDEN]);

export const concealerOfValues = (values: string[]): Concealer => replacing(hiding(values));

/** For the commands and the variables in all the settings that a run has had. */
export function concealerOfRun(history: Pick<RunSettings, 'setup' | 'verify' | 'test' | 'env'>[]): Concealer {
  const commands = new Set(
    history.flatMap(({ setup, verify, test }) => [...setup, ...verify, ...(test ? [test] : [])]),
  );
  const shortened = [...commands]
    .map((command, place): [string, string] => [command, shownCommand(command, place + 1)])
    .filter(([command, shown]) => shown !== command);
  const values = history.flatMap(({ env }) => Object.values(env));
  return replacing([...hiding([...values, ...shortened.flatMap(([command]) => wordsOf(command))]), ...shortened]);
}

export const withoutUrlLogins: Concealer = (text) => text.replace(URL_LOGIN, HIDDEN);
