// The setup commands that are known to install the packages that a project's manifests name.

/** Package managers that share their registries, and so their logins. */
export type Ecosystem = 'node' | 'python' | 'ruby' | 'rust' | 'go';

export interface InstallTool {
  ecosystem: Ecosystem;
  /**
   * The same install in two parts: an option that leaves out all of the project's code, and the command that then does
   * the rest, unless that is the install itself.
   */
  inTwoParts?: {
    option: string;
    rest?: string;
    /** `rest` does not build a git dependency. With one, the install runs again with this option, from its cache. */
    optionForGit?: string;
    notWith?: string;
  };
  /** The files that can have it run a program, or send its login elsewhere, as it downloads. */
  steeredBy?: RegExp;
  /** Without this option it asks the registry even about packages that it has cached. */
  offlineOption?: string;
  /** The files whose content decides what is installed. */
  manifests: RegExp;
  /** The files that it looks for. What they hold makes no difference. */
  lookedFor?: RegExp;
  /** Set if its manifests can have it run or copy the project's own code. */
  language?: 'node' | 'python' | 'ruby';
  /** Where it puts packages. What it writes anywhere else was built from the project's sources. */
  folders: RegExp;
  /** It belongs to the folder in which it ran, as a virtual environment does, even one that is kept elsewhere. */
  isTiedToFolder?: true;
  /** All that it makes is in the caches, so a copy of its files gives a writer nothing. */
  fillsOnlyCaches?: true;
  /** It copies a `file:` dependency, where npm links to it. */
  copiesLocalPackages?: true;
}

const NPM: InstallTool = {
  ecosystem: 'node',
  inTwoParts: {
    // Before version 11, npm runs the `prepare` of workspaces and git dependencies in spite of the first option.
    option: '--ignore-scripts --script-shell=/bin/true',
    rest: 'npm rebuild && npm run --if-present prepare',
    optionForGit: '--prefer-offline',
  },
  steeredBy:
    /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]?js|pnpm-workspace\.yaml|\.corepack\.env|(\.yarn\/(releases|plugins)|\.pnpm-config)(\/.+)?)$/,
  manifests:
    /(^|\/)(package\.(json5?|yaml)|[^/]*[.-]lock(b|\.json|\.yaml)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|bunfig\.toml|\.(npmrc|nvmrc|node-version|yarnrc(\.yml)?|pnpmfile\.[cm]?js)|[^/]+\.(patch|tgz|prisma)|prisma\.config\.[cm]?[jt]s|\.husky\/install\.[cm]?js|\.yarn\/.+)$/,
  language: 'node',
  folders: /(^|\/)(node_modules\/|\.yarn\/|\.pnp\.|\.husky\/_\/)/,
};
const OTHER_NODE: InstallTool = { ...NPM, copiesLocalPackages: true };
const inTwoParts = (option: string, rest?: string): InstallTool => ({
  ...OTHER_NODE,
  inTwoParts: { option, rest },
});
const YARN_1: InstallTool = {
  ...OTHER_NODE,
  inTwoParts: {
    option: '--ignore-scripts',
    rest: 'yarn install --frozen-lockfile --force --offline',
    // Later versions take the same command, and none of these options.
    notWith: '.yarnrc.yml',
  },
};
const PNPM = inTwoParts('--ignore-scripts', 'pnpm rebuild --recursive --pending');
const BUN: InstallTool = {
  ...inTwoParts('--ignore-scripts', 'bun install --frozen-lockfile --force'),
  steeredBy: /(^|\/)(\.npmrc|bunfig\.toml|\.env(\.(development|production|test))?(\.local)?)$/,
};

const PYTHON: InstallTool = {
  ecosystem: 'python',
  manifests: /(^|\/)([^/]+\.(lock|whl)|(pyproject|uv|poetry)\.toml|Pipfile|setup\.(py|cfg)|\.python-version)$/,
  folders: /(^|\/)(\.venv|__pycache__|[^/]+\.egg-info)\//,
  lookedFor: /^((README|LICEN[CS]E)[^/]*|(src\/)?[^/]+\/__init__\.py)$/,
  // A package that the lock file names may be built from source, which runs its code.
  steeredBy:
    /(^|\/)((uv|poetry)\.lock|(pyproject|uv|poetry)\.toml|Pipfile(\.lock)?|setup\.(py|cfg)|\.python-versions?|\.env|\.(venv|poetry)(\/.+)?)$/,
  language: 'python',
  isTiedToFolder: true,
};

const INSTALL_TOOLS = {
  'npm ci': NPM,
  'npm install --no-package-lock': NPM,
  'pnpm install --frozen-lockfile': PNPM,
  'pnpm install --no-lockfile': PNPM,
  'yarn install --immutable': inTwoParts('--mode=skip-build'),
  'yarn install --frozen-lockfile': YARN_1,
  'bun install --frozen-lockfile': BUN,
  'uv sync --frozen': { ...PYTHON, inTwoParts: { option: '--no-install-local' }, offlineOption: '--offline' },
  'poetry install': { ...PYTHON, inTwoParts: { option: '--no-root --no-directory' } },
  'pipenv sync --dev': PYTHON,
  'cargo fetch': {
    ecosystem: 'rust',
    manifests: /(^|\/)(Cargo\.(toml|lock)|\.cargo\/.+)$/,
    steeredBy: /(^|\/)(\.cargo(\/.+)?|rust-toolchain(\.toml)?)$/,
    folders: /^\.cargo\//,
    fillsOnlyCaches: true,
  },
  'go mod download': {
    ecosystem: 'go',
    manifests: /(^|\/)go\.(mod|sum|work(\.sum)?)$/,
    folders: /^vendor\//,
    fillsOnlyCaches: true,
  },
  'bundle install': {
    ecosystem: 'ruby',
    manifests:
      /(^|\/)(Gemfile(\.lock)?|[^/]+\.gem(spec)?|version\.rb|\.ruby-version|\.tool-versions|\.bundle\/config)$/,
    steeredBy: /(^|\/)(Gemfile(\.lock)?|[^/]+\.gem(spec)?|version\.rb|\.bundle(\/.+)?)$/,
    language: 'ruby',
    folders: /^(vendor|\.bundle)\//,
  },
} satisfies Record<string, InstallTool>;

export type InstallCommand = keyof typeof INSTALL_TOOLS;

/** An install as a setup command calls it. */
export interface Install extends InstallTool {
  program: string;
  /** The folder that it runs in, with a slash at the end. Empty at the top. */
  prefix: string;
}

const isInstall = (command: string): command is InstallCommand => Object.hasOwn(INSTALL_TOOLS, command);

export function installOf(line: string): Install | null {
  const [, folder, command = line] = /^cd (\w[\w.-]*(?:\/\w[\w.-]*)*) && (.*)$/.exec(line) ?? [];
  if (!isInstall(command)) return null;
  return { ...INSTALL_TOOLS[command], program: command.replace(/ .*/, ''), prefix: folder ? `${folder}/` : '' };
}

/** The manifests and build files that a command of the user's own may go by, besides those that steer a known install. */
const BUILD_FILE =
  /(^|\/)(package\.json|[^/]*[.-]lock(b|\.json|\.yaml)?|npm-shrinkwrap\.json|(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)|environment\.ya?ml|Cargo\.toml|go\.(mod|work)|pom\.xml|(mvn|gradle)w|(\.mvn|gradle|buildSrc)(\/.+)?|gradle\.properties|[^/]+\.(gradle(\.kts)?|sbt|(cs|fs|vb)proj|props|targets|mk)|nuget\.config|composer\.json|mix\.exs|pubspec\.yaml|(GNU)?Makefile|justfile|Taskfile\.ya?ml)$/i;

/** Whether a file can have a setup command run other code, or send a login elsewhere. For an unknown one, it is a guess. */
export function steers(path: string, command: string): boolean {
  const install = installOf(command);
  if (install) return install.steeredBy?.test(path) ?? false;
  const named = command.split(/[\s;&|()<>'"=]+/).map((word) => word.replace(/^(\.{1,2}\/)+/, ''));
  return (
    named.some((name) => `/${path}`.endsWith(`/${name}`)) ||
    BUILD_FILE.test(path) ||
    Object.values<InstallTool>(INSTALL_TOOLS).some(({ steeredBy }) => steeredBy?.test(path))
  );
}

/** Whether a path from the top matches a pattern that starts at the install's folder. */
export const matchesIn = ({ prefix }: Install, pattern: RegExp | undefined, path: string): boolean =>
  path.startsWith(prefix) && pattern?.test(path.slice(prefix.length)) === true;

/** An install that follows another command may depend on what that one made, so it counts among the others. */
export function splitSetup(commands: string[]): { installs: string[]; tools: Install[]; others: string[] } {
  const firstOther = commands.findIndex((command) => !installOf(command));
  const installs = commands.slice(0, firstOther < 0 ? undefined : firstOther);
  return {
    installs,
    tools: installs.flatMap((command) => installOf(command) ?? []),
    others: commands.slice(installs.length),
  };
}
