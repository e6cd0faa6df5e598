import type { NoSandbox } from '@countersign/shared';
import {
  afterMending,
  noSandboxCause,
  oneLine,
  SANDBOX_OFF_COMMAND,
  SANDBOX_REQUIRED,
  SANDBOX_RISK,
} from '@countersign/shared/wording';
import { styled, type Terminal } from '../terminal.ts';

/** What is at stake and the ways out, with each command on a line of its own, ready to paste. */
export function printNoSandbox(out: Terminal, problem: NoSandbox): void {
  const { cure, command, mayTurnOff } = problem;
  out.line(styled('yellow', oneLine(noSandboxCause(problem))));
  out.line(SANDBOX_RISK);
  out.line(oneLine(cure), command ? ':' : '.');
  if (command) out.line('  ', styled('cyan', oneLine(command)));
  out.line(afterMending(problem), ' ', mayTurnOff ? 'Or an admin can accept the risk:' : SANDBOX_REQUIRED);
  if (mayTurnOff) out.line('  ', styled('cyan', SANDBOX_OFF_COMMAND));
}
