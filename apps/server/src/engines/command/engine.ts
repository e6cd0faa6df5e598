import { Meter } from '../accounting/meter.ts';
import type { Engine } from '../engine.ts';
import { launchOf } from '../launch.ts';
import { UNKNOWN_PROGRAM } from '../unknown-program.ts';
import { CommandCall } from './call.ts';

/** Any executable: the brief on stdin, the answer on stdout, and optional events as JSON lines. */
export const command: Engine = {
  ...UNKNOWN_PROGRAM,
  async open(context, host) {
    const meter = await Meter.open(context, host, { cliReportsModel: false });
    return new CommandCall(context, host, meter, launchOf(context, []));
  },
};
