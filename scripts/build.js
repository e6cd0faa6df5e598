// Builds what ships into dist/. With "server" or "web" it builds only that part.
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { licencesOf, packagesOf, requireNodeSupport } from './bundled-packages.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const { engines } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
const STALE_CHUNK_MS = 10 * 60_000;

/** Only the command line is split, so that a client command never parses the server. The others stand alone. */
const PROGRAMS = [
  { entryPoints: { cli: 'apps/server/src/cli/main.ts' }, splitting: true },
  { entryPoints: { runner: 'apps/server/src/execution/runner/main.ts' } },
  { entryPoints: { proxy: 'apps/server/src/execution/network/proxy/main.ts' } },
  { entryPoints: { bridge: 'apps/server/src/execution/network/bridge/main.ts' } },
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

/** Checks the packages that these source files belong to, and writes their licences to dist/licenses/. */
async function recordPackages(part, sources) {
  const packages = packagesOf(sources);
  requireNodeSupport(packages, engines.node);
  await mkdir(join(dist, 'licenses'), { recursive: true });
  await writeFile(join(dist, 'licenses', `${part}.txt`), licencesOf(packages));
}

async function bundle(program) {
  const { build } = await import('esbuild');
  const { outputFiles, metafile } = await build({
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
    metafile: true,
  });
  const sources = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  return { files: outputFiles, sources: sources.map((path) => resolve(root, path)) };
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
  const programs = await Promise.all(PROGRAMS.map(bundle));
  const sources = programs.flatMap((program) => program.sources);
  await recordPackages('server', sources);
  const files = programs.flatMap((program) => program.files);
  // Renamed into place, chunks first, so a process that starts during a build never reads half a program.
  for (const { path, contents } of files.sort((a, b) => isChunk(b.path) - isChunk(a.path))) {
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
  await removeStaleChunks();
}

async function buildWeb() {
  const { build } = await import('vite');
  const web = join(root, 'apps/web');
  // These two write code of their own into the output, which no source file shows.
  const sources = ['vite', 'tailwindcss'].map((name) => fileURLToPath(import.meta.resolve(name)));
  const listSources = () => ({
    name: 'list-sources',
    generateBundle(_options, output) {
      // A script is made of modules; an asset, such as a font, is a copy of a file.
      for (const file of Object.values(output))
        for (const path of file.moduleIds ?? file.originalFileNames)
          if (!path.startsWith('\0')) sources.push(resolve(web, path));
    },
  });
  await build({ root: web, logLevel: 'warn', plugins: [listSources()], worker: { plugins: () => [listSources()] } });
  await recordPackages('dashboard', sources);
}

const part = process.argv[2];
if (part !== 'web') await buildServer();
if (part !== 'server') await buildWeb();
