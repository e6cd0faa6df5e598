/** How much a request or a file may hold. Each is checked before costly work, and is a row of docs/limits.md. */
export const INPUT_LIMITS = {
  requestBytes: 2 << 20,
  requestValues: 25_000,
  /** Of JSON, and of Markdown lists and quotations. */
  nesting: 32,
  taskBytes: 1 << 20,
  titleChars: 300,
  messageChars: 65_536,
  /** Of criteria, paths, dependencies, commands or globs, and of the boxes of a step. */
  listEntries: 500,
  entryChars: 8192,
  steps: 200,

  globChars: 1024,
  globWildcards: 10,
  globStarsInName: 4,
  globAlternatives: 1000,

  yamlBytes: 256 << 10,
  yamlLines: 10_000,
  yamlTokens: 10_000,
  yamlNesting: 16,
  yamlAliases: 100,
  yamlExpandedBytes: 1 << 20,

  markdownLines: 100_000,
  markdownItems: 20_000,
  openBrackets: 500,
  jsonBytes: 16 << 20,
  lenientJsonBytes: 512 << 10,
  jsonValues: 500_000,

  openTasks: 200,
  openTaskBytes: 8 << 20,
  /** Finished ones included. */
  tasks: 20_000,
  files: 10_000,
  filesBytes: 64 << 20,

  reportedProblems: 10,
} as const;

/** A limit as messages and the docs write it. */
export const formatCount = (count: number): string => count.toLocaleString('en-US');

export const formatBytes = (bytes: number): string =>
  bytes % (1 << 20) === 0 ? `${bytes >> 20} MiB` : `${formatCount(bytes / 1024)} KiB`;
