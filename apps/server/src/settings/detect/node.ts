import { join } from 'node:path';
import { shellQuote } from '@countersign/shared/wording';
import { watches, withoutWatchFlag } from '../../core/patterns/watching.ts';
import type { InstallCommand } from '../../workspace/setup/install-commands.ts';
import { dependenciesAmong, type NodePackage, packageIn, workspaceOf } from './node-workspace.ts';
import { allOf, type Project, type Toolchain } from './project.ts';

interface PackageManager {
  tool: string;
  setup: InstallCommand;
  /** Runs a script in each member of a workspace that has it. */
  inEach(script: string): string;
  /** Whether `inEach` runs a member's dependencies before it. */
  sorts: boolean;
}

const NPM = { tool: 'npm', inEach: (script: string) => `npm run ${script} --workspaces --if-present`, sorts: false };
const PNPM = { tool: 'pnpm', inEach: (script: string) => `pnpm --recursive run ${script}`, sorts: true };
const BUN = { tool: 'bun', inEach: (script: string) => `bun run --filter '*' ${script}`, sorts: true };
const YARN = { tool: 'yarn', inEach: (script: string) => `yarn workspaces foreach -At run ${script}`, sorts: false };

const BY_LOCK_FILE: Record<string, PackageManager> = {
  'pnpm-lock.yaml': { ...PNPM, setup: 'pnpm install --frozen-lockfile' },
  '.yarnrc.yml': { ...YARN, setup: 'yarn install --immutable' },
  // Yarn 1 fails on a member that lacks the script.
  'yarn.lock': { ...NPM, tool: 'yarn', setup: 'yarn install --frozen-lockfile' },
  'bun.lock': { ...BUN, setup: 'bun install --frozen-lockfile' },
  'bun.lockb': { ...BUN, setup: 'bun install --frozen-lockfile' },
  'package-lock.json': { ...NPM, setup: 'npm ci' },
  'npm-shrinkwrap.json': { ...NPM, setup: 'npm ci' },
};

const TYPE_CHECK = /^(types?[:_-]?check|check[:_-]?types?|(test|lint):(types?|tsc))$/i;
/** Scripts with these names check types only if they call a type checker. */
const MAYBE_TYPE_CHECK = /^(types|tsc|check)$/;
const TYPE_CHECKER = /\b(tsc|tsgo|svelte-check|astro check|flow)\b/;
const TEST_SCRIPTS = ['test', 'test:ci', 'test:run', 'test:once', 'test:unit', 'tests'];
const SOURCE_LINTER = /^(eslint|biome|prettier|standard|xo|oxlint|stylelint|next lint)\b[^&;]*$/;
const NAMES_BUILD = /(^|[\s'"=/])(dist|build|out)(\/|\s|$)/;
/** These watch unless they are told not to, even where CI is set. */
const ONCE_FLAGS: [RegExp, string][] = [
  [/^ng test(?!.*watch)[^&;]*$/, '--watch=false'],
  [/^karma start(?!.*single-?run)[^&;]*$/i, '--single-run'],
];

function managerOf({ project, packageManager }: NodePackage): PackageManager & { hasLock: boolean } {
  const locked = Object.entries(BY_LOCK_FILE).flatMap(([lock, manager]) => (project.has(lock) ? manager : []));
  const manager = locked.find(({ tool }) => packageManager.startsWith(`${tool}@`)) ?? locked[0];
  if (manager) return { ...manager, hasLock: true };
  return project.has('pnpm-workspace.yaml')
    ? { ...PNPM, setup: 'pnpm install --no-lockfile', hasLock: false }
    : { ...NPM, setup: 'npm install --no-package-lock', hasLock: false };
}

const isWatcher = ({ scripts }: NodePackage, name: string): boolean => watches(`npm run ${name}`, scripts);

/** Each gives the scripts of a package that do one job. */
const JOBS = {
  build: ({ scripts }: NodePackage) => (scripts.build ? ['build'] : []),
  lint: ({ scripts }: NodePackage) => (scripts.lint ? ['lint'] : []),
  types({ scripts }: NodePackage) {
    const named = Object.keys(scripts).filter((name) => scripts[name] && TYPE_CHECK.test(name));
    const likely = (name: string): boolean => MAYBE_TYPE_CHECK.test(name) && TYPE_CHECKER.test(scripts[name] ?? '');
    return named.length > 0 ? named : Object.keys(scripts).filter(likely).slice(0, 1);
  },
  test(each: NodePackage) {
    // `npm init` writes a test script that always fails.
    const names = TEST_SCRIPTS.filter(
      (name) => each.scripts[name] && !each.scripts[name].includes('no test specified'),
    );
    return [...names.filter((name) => !isWatcher(each, name)), ...names].slice(0, 1);
  },
};
type ScriptJob = keyof typeof JOBS;

/** Turns the scripts of a workspace's packages into commands. */
class Scripts {
  readonly warnings: string[] = [];

  constructor(
    private readonly manager: PackageManager,
    private readonly root: NodePackage,
    private readonly members: NodePackage[],
  ) {}

  /** A workspace's root that has no script for the job has its members do it. */
  commands(own: NodePackage, job: ScriptJob): string[] {
    return own !== this.root || JOBS[job](own).length > 0 ? this.ofPackage(own, job) : this.ofMembers(job);
  }

  private ofMembers(job: ScriptJob): string[] {
    const { manager, members, root } = this;
    const names = [...new Set(members.flatMap(JOBS[job]))];
    const isUsable = (member: NodePackage, name: string): boolean =>
      !member.scripts[name] || (JOBS[job](member).includes(name) && this.once(member, name) === this.plain(name));
    const needsOrder =
      job === 'build' && !manager.sorts && members.some((each) => dependenciesAmong(members, each).length > 0);
    if (!needsOrder && names.every((name) => members.every((member) => isUsable(member, name))))
      return names.map((name) => root.project.command(manager.inEach(name)));
    const each = members.flatMap((member) => this.ofPackage(member, job));
    return each.length > 0 ? [allOf(each)] : [];
  }

  private ofPackage(each: NodePackage, job: ScriptJob): string[] {
    return JOBS[job](each).flatMap((name) => {
      // Tests are never left out. If they do watch, the run says so and asks.
      const line = this.once(each, name) ?? (job === 'test' ? this.plain(name) : null);
      if (line !== null) return each.project.command(line);
      const file = join(each.project.folder, 'package.json');
      this.warnings.push(`The script "${name}" in ${file} watches for changes, so it is not among the checks.`);
      return [];
    });
  }

  /** `bun test` runs Bun's own test runner instead of the script. */
  private plain(name: string): string {
    const { tool } = this.manager;
    return name === 'test' && tool !== 'bun' ? `${tool} test` : `${tool} run ${name}`;
  }

  /** Null for a watcher that cannot be made to run once. */
  private once(each: NodePackage, name: string): string | null {
    const script = each.scripts[name] ?? '';
    const [, flag] = ONCE_FLAGS.find(([runner]) => runner.test(script)) ?? [];
    if (flag) return `${this.plain(name)}${this.manager.tool === 'npm' ? ' --' : ''} ${flag}`;
    if (!isWatcher(each, name)) return this.plain(name);
    const bare = withoutWatchFlag(script);
    if (watches(bare, each.scripts) || /[;|\n]/.test(bare)) return null;
    const before = each.scripts[`pre${name}`] ? `${this.plain(`pre${name}`)} && ` : '';
    return `${before}npm exec -c ${shellQuote(bare)}`;
  }
}

export function node(project: Project): Toolchain {
  if (!project.has('package.json')) return {};
  const own = packageIn(project);
  const { root, members } = workspaceOf(own);
  const manager = managerOf(root);
  const scripts = new Scripts(manager, root, members);
  const needsPackages = [root, ...members].some(
    (each) => Object.keys({ ...each.dependencies, ...each.devDependencies }).length > 0,
  );
  const readsOtherBuild = (own === root ? members : [own]).some((each) =>
    dependenciesAmong(members, each).some((dependency) => dependency.scripts.build),
  );
  const builds = scripts.commands(readsOtherBuild ? root : own, 'build');
  const lints = scripts.commands(own, 'lint');
  const types = scripts.commands(own, 'types');
  const tests = scripts.commands(own, 'test');
  // A linter of sources goes first, as it would also read what the build makes.
  const lintsSources =
    !readsOtherBuild && SOURCE_LINTER.test(own.scripts.lint ?? '') && !NAMES_BUILD.test(own.scripts.lint ?? '');
  const testsReadBuild = readsOtherBuild || JOBS.test(own).some((name) => NAMES_BUILD.test(own.scripts[name] ?? ''));
  return {
    setup: manager.hasLock || needsPackages ? root.project.command(manager.setup) : undefined,
    checks: [...(lintsSources ? [...lints, ...builds] : [...builds, ...lints]), ...types],
    test: tests.length > 0 ? allOf(tests) : undefined,
    buildForTest: testsReadBuild ? builds[0] : undefined,
    warnings: scripts.warnings,
  };
}
