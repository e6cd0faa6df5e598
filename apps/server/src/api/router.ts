import { router } from './procedure.ts';
import { audit, session, tokens } from './routers/access.ts';
import { agents } from './routers/agents.ts';
import { events, views } from './routers/events.ts';
import { machine } from './routers/machine.ts';
import { runs } from './routers/runs.ts';

export const appRouter = router({ runs, agents, machine, events, views, session, tokens, audit });

export type AppRouter = typeof appRouter;
