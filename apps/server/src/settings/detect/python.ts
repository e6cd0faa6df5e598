import { shellWord } from '@countersign/shared/wording';
import { z } from 'zod';
import { parseToml } from '../../workspace/files/toml.ts';
import type { InstallCommand } from '../../workspace/setup/install-commands.ts';
import type { Project, Toolchain } from './project.ts';

const LOCKS: { lock: string; tool: string; setup: InstallCommand }[] = [
  { lock: 'uv.lock', tool: 'uv', setup: 'uv sync --frozen' },
  { lock: 'poetry.lock', tool: 'poetry', setup: 'poetry install' },
  { lock: 'Pipfile.lock', tool: 'pipenv', setup: 'pipenv sync --dev' },
];
const MANIFEST = /^(pyproject\.toml|setup\.cfg|tox\.ini|Pipfile|[\w-]*requirements[\w-]*\.txt)$/;
const TEST_FOLDER = /^tests?$/;
const TEST_FILE = /^test.*\.py$/;
const FILES_TO_READ = 5;

const Groups = z.record(z.string(), z.array(z.unknown())).catch({});
const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const PyProject = z.object({
  project: optional({ 'optional-dependencies': Groups }),
  'dependency-groups': Groups,
  tool: optional({
    uv: optional({ 'default-groups': z.array(z.string()).catch(['dev']), workspace: z.unknown().optional() }),
  }),
});

const pyProjectOf = (project: Project): z.infer<typeof PyProject> =>
  PyProject.parse(parseToml(project.read('pyproject.toml')));

const isUvWorkspace = (project: Project): boolean => pyProjectOf(project).tool?.uv?.workspace !== undefined;

/** What `uv run` needs to be told, since it installs only the root package and its default groups. */
function uvOptions(project: Project, root: Project): string {
  const { project: own, 'dependency-groups': groups, tool } = pyProjectOf(project);
  const withPytest = (lists: Record<string, unknown[]> = {}): string[] =>
    Object.keys(lists).filter((name) =>
      lists[name]?.some((each) => typeof each === 'string' && /^pytest\b/.test(each)),
    );
  const [group] = withPytest(groups);
  const [extra] = withPytest(own?.['optional-dependencies']);
  const isDefault = withPytest(groups).some((name) => (tool?.uv?.['default-groups'] ?? ['dev']).includes(name));
  const more = group ? ` --group ${shellWord(group)}` : extra ? ` --extra ${shellWord(extra)}` : '';
  return `${isUvWorkspace(root) ? ' --all-packages' : ''}${isDefault ? '' : more}`;
}

/** What follows `python`, or just `pytest`. */
function testRunner(project: Project, root: Project): string | null {
  const folders = [project, ...project.subfolders((name) => TEST_FOLDER.test(name))];
  const manifests = [project, root].flatMap((each) =>
    each.names.filter((name) => MANIFEST.test(name)).map((name) => each.read(name)),
  );
  if (project.has('pytest.ini') || folders.some((each) => each.has('conftest.py'))) return 'pytest';
  if (/\bpytest\b/.test(manifests.join('\n'))) return 'pytest';
  if (project.read('manage.py').includes('django')) return 'manage.py test';
  for (const folder of folders.toReversed()) {
    const files = folder.names.filter((name) => TEST_FILE.test(name)).slice(0, FILES_TO_READ);
    const text = files.map((name) => folder.read(name)).join('\n');
    if (/^(import pytest|from pytest |(async )?def test_)/m.test(text)) return 'pytest';
    if (!/\bTestCase\b/.test(text)) continue;
    const isFound = folder === project || folder.has('__init__.py');
    return isFound ? '-m unittest' : `-m unittest discover -s ${folder.folder.split('/').at(-1)}`;
  }
  return null;
}

export function python(project: Project): Toolchain {
  const isMember = project.has('pyproject.toml') && !LOCKS.some(({ lock }) => project.has(lock));
  const root = (isMember && project.parents.find(isUvWorkspace)) || project;
  const { tool, setup } = LOCKS.find(({ lock }) => root.has(lock)) ?? {};
  const runner = testRunner(project, root);
  const withTool = `${tool} run${tool === 'uv' ? uvOptions(project, root) : ''} ${runner === 'pytest' ? '' : 'python '}`;
  // Nothing installs the project, so Python would find no package under `src`, or an installed release of it.
  const hasSourceFolder = project.subfolders((name) => name === 'src').some((src) => !src.has('__init__.py'));
  const searchPath = hasSourceFolder ? 'PYTHONPATH="src:$PYTHONPATH" ' : '';
  const plain = `${searchPath}python3 ${runner === 'pytest' ? '-m ' : ''}`;
  const test = `${tool ? withTool : plain}${runner}`;
  return { setup: setup && root.command(setup), test: runner === null ? undefined : project.command(test) };
}
