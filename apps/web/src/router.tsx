import { createRootRoute, createRoute, createRouter, lazyRouteComponent, type Router } from '@tanstack/react-router';
import { NotFound, PageCrash } from './domain/error-pages.tsx';
import { RUN_ROUTE } from './domain/run-route.ts';
import { RunsPage } from './features/runs/runs-page.tsx';
import { Shell } from './features/shell/shell.tsx';
import { Skeleton } from './ui/states.tsx';

/** Keeps the named search parameters, each an optional text. */
function stringParams<Key extends string>(
  ...keys: Key[]
): (search: Record<string, unknown>) => Partial<Record<Key, string>> {
  return (search) =>
    Object.fromEntries(keys.flatMap((key) => (search[key] ? [[key, String(search[key])]] : []))) as Partial<
      Record<Key, string>
    >;
}

const root = createRootRoute({ component: Shell });
const getParentRoute = (): typeof root => root;

/** A new page takes a route here and, to appear in the bar and the palette, a line in `shell/pages.ts`. */
const routeTree = root.addChildren([
  createRoute({
    getParentRoute,
    path: '/',
    validateSearch: stringParams('q', 'repo', 'state', 'batch'),
    component: RunsPage,
  }),
  createRoute({
    getParentRoute,
    path: '/digest',
    validateSearch: stringParams('batch', 'since'),
    component: lazyRouteComponent(() => import('./features/digest/digest-page.tsx'), 'DigestPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/new',
    validateSearch: stringParams('rerun'),
    component: lazyRouteComponent(() => import('./features/new-run/new-run-page.tsx'), 'NewRunPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/new/list',
    component: lazyRouteComponent(() => import('./features/new-run/new-list-page.tsx'), 'NewListPage'),
  }),
  createRoute({
    getParentRoute,
    path: RUN_ROUTE,
    validateSearch: stringParams('step', 'from', 'to', 'file', 'line'),
    component: lazyRouteComponent(() => import('./features/run/run-page.tsx'), 'RunPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/activity',
    validateSearch: stringParams('kind', 'run', 'by'),
    component: lazyRouteComponent(() => import('./features/activity/activity-page.tsx'), 'ActivityPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/agents',
    component: lazyRouteComponent(() => import('./features/agents/agents-page.tsx'), 'AgentsPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/insights',
    validateSearch: stringParams('repo', 'days', 'until'),
    component: lazyRouteComponent(() => import('./features/insights/insights-page.tsx'), 'InsightsPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/lessons',
    validateSearch: stringParams('repo'),
    component: lazyRouteComponent(() => import('./features/lessons/lessons-page.tsx'), 'LessonsPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/audit',
    validateSearch: stringParams('kind', 'run', 'by'),
    component: lazyRouteComponent(() => import('./features/audit/audit-page.tsx'), 'AuditPage'),
  }),
  createRoute({
    getParentRoute,
    path: '/settings',
    validateSearch: stringParams('repo'),
    component: lazyRouteComponent(() => import('./features/settings/settings-page.tsx'), 'SettingsPage'),
  }),
]);

export function createAppRouter(): Router<typeof routeTree> {
  return createRouter({
    routeTree,
    scrollRestoration: true,
    defaultPreload: 'intent',
    defaultPendingComponent: Skeleton,
    defaultErrorComponent: PageCrash,
    defaultNotFoundComponent: NotFound,
    // The default reads values as JSON, which turns a search for 404 or a hash like 1e5 into a number.
    parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
    stringifySearch: (search) => {
      const query = new URLSearchParams(Object.entries(search).filter(([, value]) => value)).toString();
      return query && `?${query}`;
    },
  });
}

declare module '@tanstack/react-router' {
  interface Register {
    router: ReturnType<typeof createAppRouter>;
  }
}
