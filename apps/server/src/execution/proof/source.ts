// Tells a file's code from its comments and layout. In a language that is not known, all but blank lines is code.
import { basename } from 'node:path';

/** Each list has one entry for each line. */
export interface SourceLines {
  path: string;
  /** With their line ends. */
  lines: string[];
  /** Without comments, and without white space that means nothing. */
  code: string[];
  /** Without comments and with strings blanked, so that brackets can be counted. */
  shape: string[];
}

interface Syntax {
  /** Strings, and whatever else is code although it may look like a comment. */
  literals: RegExp[];
  comments: RegExp[];
  ignoresIndentation?: true;
  hasDocstrings?: true;
}

// An end is always optional: a pattern that can fail at the end of a long file takes quadratic time.
const DOUBLE = /"(?:\\[\s\S]|[^"\\\n])*"?/;
const SINGLE = /'(?:\\[\s\S]|[^'\\\n])*'?/;
const LONG_DOUBLE = /"(?:\\[\s\S]|[^"\\])*"?/;
const BACKTICK = /`(?:\\[\s\S]|[^`\\])*`?/;
const TRIPLE = /"""[\s\S]*?(?:"""|(?![\s\S]))|'''[\s\S]*?(?:'''|(?![\s\S]))/;
const CHARACTER = /'(?:\\.[^'\n]{0,9}|[^'\\\n])'/;
const REGEX =
  /\/(?<=(?:[(,=:[!&|?{};>]|return|^)[ \t]{0,40}\/)(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){1,500}\//;
const RUST_RAW = /\br(?<hashes>#{0,9})"[\s\S]*?(?:"\k<hashes>|(?![\s\S]))/;
const HEREDOC = /<<[<~-]? ?['"]?(?<tag>[A-Z_]{2,40})\b[\s\S]*?(?:^[ \t]*\k<tag>\b|(?![\s\S]))/;
const SHEBANG = /(?<![\s\S])#!.*/;

const SLASHES = /(?<!:)\/\/.*/;
const BLOCK = /\/\*[\s\S]*?(?:\*\/|(?![\s\S]))/;
const HASH = /(?<!\S)#.*/;
const DASHES = /--(?![>|]).*/;
const MARKUP = /<!--[\s\S]*?(?:-->|(?![\s\S]))/;

const braces = (...literals: RegExp[]): Syntax => ({ literals, comments: [SLASHES, BLOCK], ignoresIndentation: true });
const PYTHON: Syntax = { literals: [SHEBANG, TRIPLE, DOUBLE, SINGLE], comments: [/#.*/], hasDocstrings: true };
const SHELL: Syntax = { literals: [SHEBANG, HEREDOC, LONG_DOUBLE, /'[^']*'?/], comments: [HASH] };

/** By extension, or by the name of a file that has none. */
const SYNTAXES: [string, Syntax][] = [
  ['js jsx mjs cjs ts tsx mts cts jsonc json5', braces(DOUBLE, SINGLE, BACKTICK, REGEX)],
  ['c h cc cpp cxx hpp hh m mm cs java kt kts swift zig proto sol', braces(TRIPLE, DOUBLE, CHARACTER)],
  ['dart groovy gradle scss less', braces(TRIPLE, DOUBLE, SINGLE)],
  ['go', braces(/^\/\/(?:go:|export | \+build).*/, DOUBLE, CHARACTER, /`[^`]*`?/)],
  ['rs', braces(RUST_RAW, LONG_DOUBLE, CHARACTER)],
  ['php', { ...braces(HEREDOC, LONG_DOUBLE, SINGLE), comments: [SLASHES, BLOCK, /#(?!\[).*/] }],
  ['css', { ...braces(DOUBLE, SINGLE), comments: [BLOCK] }],
  ['tf hcl nix', { literals: [HEREDOC, DOUBLE], comments: [HASH, BLOCK, /^[ \t]*\/\/.*/] }],
  ['scala', { literals: [TRIPLE, DOUBLE, CHARACTER], comments: [SLASHES, BLOCK] }],
  [
    'fs fsx ml mli',
    { literals: [TRIPLE, LONG_DOUBLE], comments: [/^[ \t]*\/\/.*/, /\(\*\s[\s\S]*?(?:\*\)|(?![\s\S]))/] },
  ],
  ['py pyx bzl', PYTHON],
  ['sh bash zsh fish', SHELL],
  [
    'rb rake',
    {
      literals: [SHEBANG, HEREDOC, DOUBLE, SINGLE],
      comments: [/(?<!\S)#(?!\{).*/, /^=begin[\s\S]*?(?:^=end|(?![\s\S]))/],
    },
  ],
  ['ex exs', { literals: [TRIPLE, DOUBLE], comments: [/@(?:module|type)?doc """[\s\S]*?(?:"""|(?![\s\S]))/, HASH] }],
  [
    'pl pm r jl nim cr ps1 toml yaml yml cmake mk graphql dockerfile makefile',
    { literals: [SHEBANG, TRIPLE, DOUBLE, SINGLE], comments: [HASH] },
  ],
  ['ini cfg conf properties', { literals: [], comments: [/^[ \t]*[#;].*/] }],
  ['sql', { literals: [DOUBLE, /'[^']*'?/], comments: [DASHES, BLOCK], ignoresIndentation: true }],
  ['lua', { literals: [DOUBLE, SINGLE], comments: [/--\[\[[\s\S]*?(?:\]\]|(?![\s\S]))/, DASHES] }],
  ['hs elm', { literals: [DOUBLE], comments: [/\{-(?!#)[\s\S]*?(?:-\}|(?![\s\S]))/, DASHES] }],
  ['clj cljs cljc el lisp scm rkt', { literals: [LONG_DOUBLE, /\\./], comments: [/;.*/] }],
  ['erl hrl tex', { literals: [LONG_DOUBLE, /[$\\]./], comments: [/%.*/] }],
  ['html htm xml xsl', { literals: [], comments: [MARKUP] }],
  ['vue svelte astro', { literals: [DOUBLE, SINGLE, BACKTICK], comments: [MARKUP, SLASHES, BLOCK] }],
];
const BY_EXTENSION = new Map(
  SYNTAXES.flatMap(([names, syntax]) => names.split(' ').map((name) => [name, syntax] as const)),
);

function syntaxOf(path: string, text: string): Syntax | undefined {
  const known = BY_EXTENSION.get(basename(path).replace(/^.*\./, '').toLowerCase());
  const interpreter = /^#!.*\b(python|node|ruby|sh|bash|zsh)[\d.]*\b/.exec(text.slice(0, 100))?.[1] ?? '';
  return known ?? BY_EXTENSION.get({ python: 'py', node: 'js', ruby: 'rb' }[interpreter] ?? interpreter);
}

const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|') || '(?!)';
const onlyLineEnds = (text: string): string => text.replace(/[^\n]+/g, '');

/** Gives the text twice, without comments: with its strings' white space marked as meaningful, and with them blanked. */
function withoutComments(text: string, syntax: Syntax): { code: string; shape: string } {
  const tokens = new RegExp(`(?<comment>${anyOf(syntax.comments)})|${anyOf(syntax.literals)}`, 'gm');
  const directives = new RegExp(anyOf(syntax.literals), 'my');
  let [code, shape, offset, lastSign] = ['', '', 0, ':'];
  for (const { 0: token, index, groups } of text.matchAll(tokens)) {
    const between = text.slice(offset, index);
    offset = index + token.length;
    lastSign = between.trimEnd().at(-1) ?? lastSign;
    directives.lastIndex = index;
    const standsAlone = lastSign === ':' && (index === 0 || /\n[ \t]*$/.test(between.slice(-100)));
    const isDocstring = syntax.hasDocstrings && standsAlone && /^("""|''')/.test(token) && text[offset] !== ',';
    const isComment = isDocstring || (groups?.comment !== undefined && !directives.test(text));
    if (!isComment && !token.startsWith('#')) lastSign = '"';
    code += between + (isComment ? onlyLineEnds(token) : token.replace(/[ \t]|(?=\n)/g, (space) => `\0${space}\0`));
    shape += between + (isComment ? onlyLineEnds(token) : token.replace(/[^\n]+/g, '"'));
  }
  return { code: code + text.slice(offset), shape: shape + text.slice(offset) };
}

export function readSource(path: string, text: string): SourceLines {
  const syntax = syntaxOf(path, text);
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  // A raw docstring's prefix would otherwise stay behind as code.
  const plain = syntax?.hasDocstrings ? text.replace(/^([ \t]*)r(?="""|''')/gm, '$1') : text;
  const { code, shape } = syntax ? withoutComments(plain, syntax) : { code: text, shape: text };
  const tidy = (line: string): string =>
    syntax?.ignoresIndentation ? line.trim().replace(/[ \t]+/g, ' ') : line.trimEnd();
  return {
    path,
    lines,
    code: code.split('\n', lines.length).map(tidy),
    shape: shape.split('\n', lines.length).map((line) => line.trimEnd()),
  };
}

export const indentationOf = (line: string): number => line.length - line.trimStart().length;

const depthChange = (line: string): number => line.replace(/[^([{]/g, '').length - line.replace(/[^)\]}]/g, '').length;

/** The index after the first line from `start` on that closes every bracket and satisfies `isLast`. */
export function endOfBlock(
  { shape }: SourceLines,
  start: number,
  isLast: (line: string, index: number) => boolean,
): number {
  let depth = 0;
  for (let index = start; index < shape.length; index++) {
    const line = shape[index] ?? '';
    depth += depthChange(line);
    if (depth <= 0 && isLast(line, index)) return index + 1;
  }
  return shape.length;
}

/** The index after a statement whose further lines are indented, or inside its brackets. */
export function endOfStatement(source: SourceLines, start: number): number {
  const indentation = indentationOf(source.shape[start] ?? '');
  return endOfBlock(source, start, (_, index) => indentationOf(source.shape[index + 1] ?? '') <= indentation);
}
