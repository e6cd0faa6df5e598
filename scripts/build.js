// Builds what ships into dist/. With "server" or "web" it builds only that part.
import { mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const STALE_CHUNK_MS = 10 * 60_000;

/** Only the command line is split, so that a client command never parses the server. The others stand alone. */
const PROGRAMS = [
  { entryPoints: { cli: 'apps/server/src/cli/main.ts' }, splitting: true },
  { entryPoints: { runner: 'apps/server/src/execution/runner/main.ts' } },
  { entryPoints: { 'demo-agent': 'apps/server/src/demo/agent/main.ts' } },
];

/** `z.locales` would bring some fifty languages into every program, to be parsed at each start and never used. */
const englishOnly = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

async function bundle(program) {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    ...program,
    absWorkingDir: root,
    outdir: dist,
    // Chunks stay beside the entries, because the code finds dist/web and drizzle/ from import.meta.url.
    chunkNames: 'chunk-[hash]',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['better-sqlite3', '@temporalio/*'],
    // Bundled CommonJS packages still call require() for Node's own modules.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
    plugins: [englishOnly],
    // Less to parse and to hold in memory. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    write: false,
  });
  return outputFiles;
}

const isChunk = (path) => /chunk-\w+\.js$/.test(path);

/** An earlier build's chunks stay for a while: a process started from that build may be about to load them. */
async function removeStaleChunks() {
  for (const name of (await readdir(dist)).filter(isChunk)) {
    const stats = await stat(join(dist, name)).catch(() => null);
    if (stats && Date.now() - stats.mtimeMs > STALE_CHUNK_MS) await rm(join(dist, name), { force: true });
  }
}

async function buildServer() {
  const files = (await Promise.all(PROGRAMS.map(bundle))).flat();
  await mkdir(dist, { recursive: true });
  // Renamed into place, chunks first, so a process that starts during a build never reads half a program.
  for (const { path, contents } of files.sort((a, b) => isChunk(b.path) - isChunk(a.path))) {
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
  await removeStaleChunks();
}

async function buildWeb() {
  const { build } = await import('vite');
  await build({ root: join(root, 'apps/web'), logLevel: 'warn' });
}

const part = process.argv[2];
if (part !== 'web') await buildServer();
if (part !== 'server') await buildWeb();
