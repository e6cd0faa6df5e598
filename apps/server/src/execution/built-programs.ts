import { fileURLToPath } from 'node:url';

/** A bundle is beside the one that asks for it. Code that runs from source gets the one last built into dist/. */
export const builtProgram = (name: 'runner' | 'proxy' | 'bridge'): string =>
  fileURLToPath(new URL(`${import.meta.url.endsWith('.ts') ? '../../../../dist/' : ''}${name}.js`, import.meta.url));
