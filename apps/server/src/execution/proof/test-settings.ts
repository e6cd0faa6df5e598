// Finds the test settings in files that also hold other things, such as dependencies, which the new code may need.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { blocksLike } from './inline-tests.ts';
import { MAKEFILE, makefileRegions } from './makefile.ts';
import { type RegionFinder, scanForRegions } from './regions.ts';
import { endOfBlock } from './source.ts';

export const JSON_MANIFEST = /(^|\/)(package|composer|deno)\.json$/;

const RUNNER_FIELDS = ['jest', 'mocha', 'ava', 'tap', 'nyc', 'c8', 'vitest', 'jasmine', 'test'];
const SCRIPT_FIELDS = ['scripts', 'tasks', 'wireit', 'config'];
const TEST_SECTION =
  /^\[+((tool[.:])?(pytest|coverage|tox|nosetests)\b|tool\.(hatch\.envs\..*(test|scripts)|pdm\.scripts|poe\b|taskipy)|test\]|profile\.test\b)/;
const GRADLE_TEST_TASK = /^((tasks\.)?test|tasks\.(withType[<(]Test\b|(named|getByName)(<Test>)?\(['"]test['"]).*) \{/;

const Fields = z.record(z.string(), z.unknown());
type Fields = z.infer<typeof Fields>;
const fieldsOf = (value: unknown): Fields => Fields.safeParse(value).data ?? {};

/** Null if it is no JSON object. */
function parseManifest(text: string): Fields | null {
  try {
    return Fields.parse(JSON.parse(Buffer.from(text, 'latin1').toString().trim() || '{}'));
  } catch {
    return null;
  }
}

/** The name and the text of each script. */
export function scriptsIn(text: string): [string, string][] {
  const manifest = parseManifest(text) ?? {};
  return SCRIPT_FIELDS.flatMap((field) => Object.entries(fieldsOf(manifest[field]))).map(([name, script]) => [
    name,
    typeof script === 'string' ? script : JSON.stringify(script),
  ]);
}

export const runnerSettingsIn = (text: string): string =>
  JSON.stringify(RUNNER_FIELDS.map((field) => parseManifest(text)?.[field]));

function withFieldsOf(own: Fields, other: Fields, isTaken: (name: string) => boolean): Fields {
  const names = Object.keys({ ...own, ...other });
  const entries = names.map((name) => [name, (isTaken(name) ? other : own)[name]] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The manifest `code`, with the runner's settings and the named scripts of `tests`. */
export function withJsonSettingsOf(code: string, tests: string, names: ReadonlySet<string>): string {
  const [own, other] = [parseManifest(code), parseManifest(tests)];
  if (!own || !other) return code;
  const mixed = withFieldsOf(own, other, (name) => RUNNER_FIELDS.includes(name));
  for (const field of SCRIPT_FIELDS) {
    const scripts = withFieldsOf(fieldsOf(own[field]), fieldsOf(other[field]), (name) => names.has(name));
    if (!isDeepStrictEqual(scripts, fieldsOf(own[field]))) mixed[field] = scripts;
  }
  if (isDeepStrictEqual(mixed, own)) return code;
  if (isDeepStrictEqual(mixed, other)) return tests;
  const indentation = /^[ \t]+/m.exec(code)?.[0] ?? 2;
  return Buffer.from(`${JSON.stringify(mixed, null, indentation)}\n`).toString('latin1');
}

/** What a new package of a workspace had for tests on the base: scripts that pass, as the command may insist on one. */
export function withIdleTestScripts(text: string): string {
  const scripts = Object.entries(fieldsOf(parseManifest(text)?.scripts));
  const idle = scripts.map(([name, script]) => [name, /test/i.test(name) ? 'exit 0' : script]);
  return Buffer.from(`${JSON.stringify({ scripts: Object.fromEntries(idle) }, null, 2)}\n`).toString('latin1');
}

/** Of TOML and INI files. Cargo also has single keys that switch a target's tests off. */
const sections: RegionFinder = (source) =>
  scanForRegions(source, (start) => {
    const { code } = source;
    const line = code[start] ?? '';
    if (/^(test|doctest|autotests|harness)\s*=\s*(true|false)/.test(line))
      return { key: line, start, end: start + 1, holdsTests: true, isMovable: false };
    if (!TEST_SECTION.test(line)) return null;
    const next = code.findIndex((each, index) => index > start && /^\[.*\]$/.test(each));
    return { key: line, start, end: next < 0 ? code.length : next, holdsTests: true, isMovable: true };
  });

const linesLike =
  (pattern: RegExp): RegionFinder =>
  (source) =>
    scanForRegions(source, (start) => {
      const key = pattern.exec(source.lines[start] ?? '')?.[0];
      const end = key ? endOfBlock(source, start, () => true) : start;
      return key ? { key, start, end, holdsTests: true, isMovable: !/^\s/.test(key) } : null;
    });

const mavenSettings: RegionFinder = (source) =>
  scanForRegions(source, (start) => {
    const { code } = source;
    const property = /<(skipTests|skipITs|testFailureIgnore|maven\.test\.[\w.]+)>/.exec(code[start] ?? '')?.[0];
    if (property) return { key: property, start, end: start + 1, holdsTests: true, isMovable: false };
    if (code[start]?.trim() !== '<plugin>') return null;
    const end = code.findIndex((line, index) => index > start && line.includes('</plugin>')) + 1;
    const key = /maven-(surefire|failsafe)-plugin/.exec(code.slice(start, end).join())?.[0];
    return key ? { key, start, end, holdsTests: true, isMovable: false } : null;
  });

const FINDERS: [RegExp, RegionFinder][] = [
  [/(^|\/)((pyproject|Cargo)\.toml|setup\.cfg)$/, sections],
  [/(^|\/)\.cargo\/config(\.toml)?$/, linesLike(/^(runner|test|t)(?=\s*=)/)],
  [/(^|\/)\.npmrc$/, linesLike(/^(script-shell|node-options|if-present)\b/)],
  [/(^|\/)vite\.config\.\w+$/, blocksLike(/^\s*test: \{/)],
  [/\.gradle(\.kts)?$/, blocksLike(GRADLE_TEST_TASK, 'code')],
  [/(^|\/)pom\.xml$/, mavenSettings],
  [
    /(^|\/)(CMakeLists\.txt|meson\.build)$/,
    linesLike(/^\s*(?=\w+\()(?!(end|else)?if|option|project)[^\s)]*test[^\s)]*/i),
  ],
];

/** `names` are those of the scripts, targets and variables that the test command goes through. */
export function testSettingsFinder(path: string, names: ReadonlySet<string>): RegionFinder | undefined {
  if (MAKEFILE.test(path)) return (source) => makefileRegions(source, names);
  return FINDERS.find(([name]) => name.test(path))?.[1];
}
