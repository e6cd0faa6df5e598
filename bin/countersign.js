#!/usr/bin/env node
import { existsSync } from 'node:fs';

const [major, minor] = process.versions.node.split('.').map(Number);
const entry = new URL('../dist/cli.js', import.meta.url);

if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Countersign needs Node 20.19 or later, and this is ${process.versions.node}.`);
  process.exitCode = 1;
} else if (!existsSync(entry)) {
  console.error('Countersign is not built yet. Run "npm ci" in its folder, or install it without --ignore-scripts.');
  process.exitCode = 1;
} else {
  await import(entry.href);
}
