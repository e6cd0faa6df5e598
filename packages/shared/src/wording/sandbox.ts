import type { NoSandbox, SandboxProblem } from '../views/sandbox.ts';

export const SANDBOX_RISK =
  'Without a sandbox an agent has your rights: it can read your keys, change your files, and approve and merge its own work.';

export const SANDBOX_OFF_COMMAND = 'countersign sandbox off';

export const SANDBOX_REQUIRED =
  'config.yaml has `sandbox: required` or a `network` allow-list, so nothing runs without one.';

export const RAN_UNCONFINED =
  "Some or all of this run's steps ran without a sandbox, with the rights of the user who runs Countersign.";

export const noSandboxCause = ({ cause, worker }: SandboxProblem): string =>
  `No agent, setup, hook or check can run, as ${worker === null ? 'this machine' : `the worker "${worker}"`} has no sandbox: ${cause}.`;

/** The server notices by itself when its own machine is mended, but not when a worker is. */
export const afterMending = ({ worker }: SandboxProblem): string =>
  worker === null ? 'Runs go on by themselves once it works.' : 'Then resume the run.';

/** The ways out, in one paragraph. */
export function noSandboxWaysOut(problem: NoSandbox): string {
  const { cure, command, mayTurnOff } = problem;
  const choice = mayTurnOff ? `Or an admin can accept the risk with \`${SANDBOX_OFF_COMMAND}\`.` : SANDBOX_REQUIRED;
  return `${command ? `${cure}: \`${command}\`` : cure}. ${afterMending(problem)} ${choice}`;
}

export const describeNoSandbox = (problem: NoSandbox): string =>
  `${noSandboxCause(problem)} ${SANDBOX_RISK} ${noSandboxWaysOut(problem)}`;
