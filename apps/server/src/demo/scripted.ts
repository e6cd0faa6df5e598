// The demo's own work needs no sandbox. But its server takes any request, so that work must be told from all other.
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import type { Agent, RunSettings } from '@countersign/shared';
import type { RunRecord } from '../core/model/run.ts';
import type { ScriptedTest } from '../runtime/machine.ts';

const AGENT = fileURLToPath(new URL('demo-agent.js', import.meta.url));

/** Run settings that cannot name a program, a file or a variable. */
const HARMLESS: string[] = [
  'review',
  'plan',
  'budget',
  'tier',
  'writers',
  'fixAttempts',
  'proof',
  'checkBase',
  'verifyTimeout',
  'instructions',
  'deliver',
  'mergeUnattended',
] satisfies (keyof RunSettings)[];

export const scriptedCommand = (name: string): string[] => [process.execPath, AGENT, name];

const isScriptedAgent = ({ name, engine, command, env }: Agent): boolean =>
  engine === 'command' && env === undefined && isDeepStrictEqual(command, scriptedCommand(name));

const runsOnlySampleChecks = ({ repo, layers }: RunRecord, sample: string): boolean =>
  repo === sample && layers.flatMap((layer) => Object.keys(layer)).every((key) => HARMLESS.includes(key));

/** Holds for the scripted agents, at work on the sample repository with its own checks. */
export const scriptedWorkIn =
  (sample: string): ScriptedTest =>
  ({ agents }, run) =>
    Object.values(agents).every(isScriptedAgent) && (run === null || runsOnlySampleChecks(run, sample));
