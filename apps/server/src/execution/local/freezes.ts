// What is said of a runner that froze, and the note from which `doctor` says it later.
import { join } from 'node:path';
import type { Trouble } from '@countersign/shared';
import { z } from 'zod';
import type { Home } from '../../home.ts';
import { readJson, writeAtomically } from '../../workspace/files/json-file.ts';
import type { Remedy } from './freeze-watch.ts';

export const SILENT_RUNNER: Trouble = {
  subject: 'runner',
  detail: 'The runner process is not answering.',
  cure: 'You need do nothing: the server continues or replaces it, mostly within half a minute, and keeps the work.',
};

export const AFTER_FREEZE: Record<Remedy, string> = {
  continued: 'The runner process was frozen by a signal, and was continued.',
  ended: 'The runner process stopped answering, and was replaced. The files that its steps had written are kept.',
};

const Freeze = z.object({ at: z.iso.datetime(), remedy: z.enum(['continued', 'ended']) });
type Freeze = z.infer<typeof Freeze>;

const fileIn = (home: Home): string => join(home.runner, 'last-freeze.json');

export const noteFreeze = (home: Home, remedy: Remedy): void =>
  writeAtomically(fileIn(home), { at: new Date().toISOString(), remedy } satisfies Freeze);

export const lastFreeze = (home: Home): Freeze | undefined => Freeze.safeParse(readJson(fileIn(home))).data;
