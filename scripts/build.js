// Builds what ships into dist/. With "server" or "web" it builds only that part.
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

async function buildServer() {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: {
      cli: 'apps/server/src/cli/main.ts',
      runner: 'apps/server/src/execution/runner/main.ts',
    },
    outdir: 'dist',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    external: ['better-sqlite3'],
    // Bundled CommonJS packages still call require() for Node's own modules.
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
    write: false,
  });
  // Renamed into place, so a process that starts during a build never reads half a file.
  for (const { path, contents } of outputFiles) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
}

async function buildWeb() {
  const { build } = await import('vite');
  await build({ root: `${root}apps/web`, logLevel: 'warn' });
}

const part = process.argv[2];
if (part !== 'web') await buildServer();
if (part !== 'server') await buildWeb();
