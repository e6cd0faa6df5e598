import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { removeTreeSync } from '../../workspace/files/folders.ts';
import { ISOLATION } from './isolation.ts';

const TRIAL_MS = 30_000;

/** A folder that shows the files of `lower`, and whose changes go to `upper`. The kernel needs `work`, on its disk. */
export interface Overlay {
  lower: string;
  upper: string;
  work: string;
}

export const overlayArguments = ({ lower, upper, work }: Overlay, target: string): string[] => [
  ...['--overlay-src', lower],
  ...['--overlay', upper, work, target],
];

const answers = new Map<string, boolean>();

/** Tried out, since it takes bubblewrap 0.11, Linux 5.11, and a `folder` on a file system that allows it. */
export function overlaysWork(bubblewrap: string, folder: string): boolean {
  const known = answers.get(bubblewrap);
  if (known !== undefined) return known;
  const trial = mkdtempSync(join(folder, 'overlay-'));
  try {
    const overlay = { lower: join(trial, 'lower'), upper: join(trial, 'upper'), work: join(trial, 'work') };
    for (const path of Object.values(overlay)) mkdirSync(path);
    const command = [...ISOLATION, ...overlayArguments(overlay, trial), '/bin/sh', '-c', ': > "$0"/file', trial];
    const { status, error } = spawnSync(bubblewrap, command, { stdio: 'ignore', timeout: TRIAL_MS });
    // A busy machine is no reason to copy caches from now on.
    if (error) throw error;
    answers.set(bubblewrap, status === 0);
    return status === 0;
  } finally {
    removeTreeSync(trial);
  }
}
