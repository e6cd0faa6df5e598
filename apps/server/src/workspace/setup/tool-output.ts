const PACKAGES = /^(node_modules|bower_components|\.?venv|vendor|Pods|\.tox|\.nox|\.eggs|\.dart_tool|\.pnpm-store)$/;
const BUILD_OUTPUT = /^(dist|_?build|\.build|target|obj|coverage|htmlcov|cmake-build-.*|.*\.egg-info)$/;
const CACHES = /^(__pycache__|\.[\w-]*cache|\.(gradle|next|nuxt|output|turbo|svelte-kit|angular|nyc_output))$/;
const FILES = /^(\.DS_Store|\.[\w-]*cache|\.coverage)$|\.(pyc|o|class|tsbuildinfo)$/;

/** Whether the name of an untracked file or folder says that a tool made it, and can make it again. */
export function isMadeByTool(path: string, isFolder: boolean): boolean {
  const name = path.replace(/.*\//s, '');
  return (isFolder ? [PACKAGES, BUILD_OUTPUT, CACHES] : [FILES]).some((pattern) => pattern.test(name));
}

/** For a path as git lists it, where a folder ends in a slash. */
export const isInToolOutput = (path: string): boolean =>
  path.split('/').some((name, place, names) => isMadeByTool(name, place < names.length - 1));
