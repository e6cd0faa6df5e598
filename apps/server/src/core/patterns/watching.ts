// Tells a command that watches for changes, and so never ends, from one that runs once.

const WATCH_FLAG = /\s--watch(All|-all)?(=true)?(?=\s|$)/g;
const WATCHERS = [
  /\b(tsc|mocha|rollup|webpack|vitest|ava|tsup)\b[^&|;]*\s-w(\s|$)/,
  /\b(vitest|cargo|dotnet|tsx)[ -]watch\b|\bgradlew?\b[^&|;]*\s--continuous\b/,
  /(^|[\s/])(nodemon|watchexec|ptw|pytest-watch|onchange)(\s|$)/,
];
const RUNS_ONCE = /--watch(All)?[= ]false|--no-watch|--run\b|\bvitest run\b|--single-?[rR]un|\$\{?CI\b|\bis-ci\b/;
const SCRIPT_CALL = /\b(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)? ([\w:.-]+)/g;

/** The line, and those of the package's scripts that it calls. */
function withCalledScripts(line: string, scripts: Record<string, string>, seen = new Set<string>()): string[] {
  const called = [...line.matchAll(SCRIPT_CALL)].flatMap(([, name = '']) => {
    if (seen.has(name) || !Object.hasOwn(scripts, name)) return [];
    return withCalledScripts(scripts[name] ?? '', scripts, seen.add(name));
  });
  return [line, ...called];
}

export const withoutWatchFlag = (line: string): string => line.replace(WATCH_FLAG, '');

/** Whether a line of shell asks for a watcher, itself or through the `scripts` of a package.json. */
export function watches(line: string, scripts: Record<string, string>): boolean {
  const text = withCalledScripts(line, scripts).join('; ').replaceAll(/[;'"]/g, ' $& ');
  return !RUNS_ONCE.test(text) && (withoutWatchFlag(text) !== text || WATCHERS.some((watcher) => watcher.test(text)));
}

/** What watchers print when they have done their work. A test's name that holds these words begins otherwise. */
export const WAITS_FOR_CHANGES =
  /(^\s*((PASS|FAIL|ℹ|\[[^\]]+\]|dotnet watch \S+)\s+)?|errors?\. |Tests failed\. |\[nodemon\] .* - )((watching|waiting) for (file |filesystem )?changes|waiting for a file to change|watch usage)/i;
