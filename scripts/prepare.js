// npm runs this after installing a checkout, before packing one, and when it installs from a git URL.
import { existsSync, lstatSync, readdirSync, realpathSync, renameSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { npm, root } from './npm.js';

/**
 * For `npm install -g <git URL>`, npm prepares a temporary clone with an install that inherits -g, and so replaces the
 * real target with a link to that clone (https://github.com/npm/cli/issues/8440). This puts the target back.
 */
function repairGlobalTarget({ npm_config_global, npm_config_global_prefix, npm_config_prefix, _PACOTE_NO_PREPARE_ }) {
  const prefix = npm_config_global_prefix ?? npm_config_prefix;
  if (!npm_config_global || !_PACOTE_NO_PREPARE_ || !prefix) return;
  const modules = join(prefix, 'lib/node_modules');
  const target = join(modules, 'countersign');
  const isLink = existsSync(target) && lstatSync(target).isSymbolicLink();
  if (!isLink || realpathSync(target) !== realpathSync(root)) return;
  unlinkSync(target);
  const parked = readdirSync(modules).find((name) => name.startsWith('.countersign-'));
  if (parked) renameSync(join(modules, parked), target);
}

repairGlobalTarget(process.env);
// For a git URL, npm passes down --include=dev, which wins over --omit unless another --include replaces it.
if (!existsSync(join(root, 'node_modules/esbuild')))
  npm('ci', '--ignore-scripts', '--omit=dev', '--include=prod', '--no-audit', '--no-fund');
rmSync(join(root, 'dist'), { recursive: true, force: true });
await import('./build.js');
