import { router } from './procedure.ts';
import { audit, session, tokens } from './routers/access.ts';
import { agents } from './routers/agents.ts';
import { batches, digest } from './routers/batches.ts';
import { events, views } from './routers/events.ts';
import { insights } from './routers/insights.ts';
import { issues } from './routers/issues.ts';
import { lessons } from './routers/lessons.ts';
import { lists } from './routers/lists.ts';
import { machine } from './routers/machine.ts';
import { runs } from './routers/runs.ts';
import { workers } from './routers/workers.ts';

export const appRouter = router({
  runs,
  batches,
  digest,
  lessons,
  agents,
  workers,
  issues,
  lists,
  machine,
  events,
  views,
  session,
  tokens,
  audit,
  insights,
});

export type AppRouter = typeof appRouter;
