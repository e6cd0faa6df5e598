// Tells a change to the linters' settings in a manifest from any other edit of it.
import { isDeepStrictEqual } from 'node:util';
import { manifestParts, type ReadVersions, STRUCTURED_MANIFEST } from './manifest-parts.ts';

const LINTER_KEY = new RegExp(
  `^(${[
    'eslintConfig|eslintIgnore|prettier|stylelint|xo|standard|knip|lint|compilerOptions|lint-staged|simple-git-hooks|husky',
    String.raw`tool\.(ruff|mypy|(based)?pyright|ty|pylint|flake8|black|isort|bandit)|(workspace\.)?lints`,
  ].join('|')})$`,
);
const INI_MANIFEST = /(^|\/)(setup\.cfg|tox\.ini)$/;
const LINTER_SECTION = /^\[(flake8|mypy|pycodestyle|pylint|isort|testenv:(lint|style|typ))/;

function linterSettingsIn(path: string, text: string): unknown {
  if (STRUCTURED_MANIFEST.test(path)) return manifestParts(path, text, (_, dottedKey) => LINTER_KEY.test(dottedKey));
  return text.split(/^(?=\[)/m).flatMap((section) => (LINTER_SECTION.test(section) ? section.trim() : []));
}

export async function changesLinterSettings(path: string, readVersions: ReadVersions): Promise<boolean> {
  if (!STRUCTURED_MANIFEST.test(path) && !INI_MANIFEST.test(path)) return false;
  const [before, after] = (await readVersions(path)).map((text) => linterSettingsIn(path, text));
  return !isDeepStrictEqual(before, after);
}
