// The setup commands that are known to install the packages that a project's manifests name.

/** Package managers that share their registries, and so their logins. */
export type Ecosystem = 'node' | 'python' | 'ruby' | 'rust' | 'go';

export interface InstallTool {
  ecosystem: Ecosystem;
  /** The same install in two parts: an option that leaves out all scripts, and a command that then runs them. */
  inTwoParts?: { option: string; scripts: string; notWith?: string };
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
  /** It copies a `file:` dependency, where npm links to it. */
  copiesLocalPackages?: true;
}

const NPM: InstallTool = {
  ecosystem: 'node',
  inTwoParts: { option: '--ignore-scripts', scripts: 'npm rebuild && npm run --if-present prepare' },
  manifests:
    /(^|\/)(package\.(json5?|yaml)|[^/]*[.-]lock(b|\.json|\.yaml)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|bunfig\.toml|\.(npmrc|nvmrc|node-version|yarnrc(\.yml)?|pnpmfile\.[cm]?js)|[^/]+\.(patch|tgz|prisma)|prisma\.config\.[cm]?[jt]s|\.husky\/install\.[cm]?js|\.yarn\/.+)$/,
  language: 'node',
  folders: /(^|\/)(node_modules\/|\.yarn\/|\.pnp\.|\.husky\/_\/)/,
};
const OTHER_NODE: InstallTool = { ...NPM, inTwoParts: undefined, copiesLocalPackages: true };
const inTwoParts = (option: string, scripts: string): InstallTool => ({
  ...OTHER_NODE,
  inTwoParts: { option, scripts },
});
const YARN_1: InstallTool = {
  ...OTHER_NODE,
  inTwoParts: {
    option: '--ignore-scripts',
    scripts: 'yarn install --frozen-lockfile --force --offline',
    // Later versions take the same command, and none of these options.
    notWith: '.yarnrc.yml',
  },
};
const PNPM = inTwoParts('--ignore-scripts', 'pnpm rebuild --recursive --pending');

const PYTHON: InstallTool = {
  ecosystem: 'python',
  manifests: /(^|\/)([^/]+\.(lock|whl)|(pyproject|uv|poetry)\.toml|Pipfile|setup\.(py|cfg)|\.python-version)$/,
  folders: /(^|\/)(\.venv|__pycache__|[^/]+\.egg-info)\//,
  lookedFor: /^((README|LICEN[CS]E)[^/]*|(src\/)?[^/]+\/__init__\.py)$/,
  language: 'python',
  isTiedToFolder: true,
};

const INSTALL_TOOLS = {
  'npm ci': NPM,
  'npm install --no-package-lock': NPM,
  'pnpm install --frozen-lockfile': PNPM,
  'pnpm install --no-lockfile': PNPM,
  'yarn install --immutable': inTwoParts('--mode=skip-build', 'yarn install --immutable'),
  'yarn install --frozen-lockfile': YARN_1,
  'bun install --frozen-lockfile': OTHER_NODE,
  'uv sync --frozen': PYTHON,
  'poetry install': PYTHON,
  'pipenv sync --dev': PYTHON,
  'cargo fetch': { ecosystem: 'rust', manifests: /(^|\/)(Cargo\.(toml|lock)|\.cargo\/.+)$/, folders: /^\.cargo\// },
  'go mod download': { ecosystem: 'go', manifests: /(^|\/)go\.(mod|sum|work(\.sum)?)$/, folders: /^vendor\// },
  'bundle install': {
    ecosystem: 'ruby',
    manifests:
      /(^|\/)(Gemfile(\.lock)?|[^/]+\.gem(spec)?|version\.rb|\.ruby-version|\.tool-versions|\.bundle\/config)$/,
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
