import { Meter } from '../accounting/meter.ts';
import type { Engine } from '../engine.ts';
import { launchOf } from '../launch.ts';
import { CommandCall } from './call.ts';

/** Any executable: the brief on stdin, the answer on stdout, and optional events as JSON lines. */
export const command: Engine = {
  executable: null,
  ownsVariable: () => false,
  statePaths: () => [],
  open: async (context, host) => new CommandCall(context, host, await Meter.open(context, host), launchOf(context, [])),
};
