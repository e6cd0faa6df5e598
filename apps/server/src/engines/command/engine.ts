import { Meter } from '../accounting/meter.ts';
import type { Engine } from '../engine.ts';
import { launchOf } from '../launch.ts';
import { CommandCall } from './call.ts';

/** Any executable: the brief on stdin, the answer on stdout, and optional events as JSON lines. */
export const command: Engine = {
  cli: null,
  requiresCommand: true,
  takesEffort: true,
  defaultFamily: null,
  defaultAccount: (agentName) => agentName,
  ownsVariable: () => false,
  hosts: () => [],
  files: null,
  async open(context, host) {
    const meter = await Meter.open(context, host, { cliReportsModel: false });
    return new CommandCall(context, host, meter, launchOf(context, []));
  },
};
