import { describe } from 'vitest';
import { acp } from './acp.ts';
import { agents } from './agents.ts';
import { checks } from './checks.ts';
import { cleanCheckouts } from './clean-checkouts.ts';
import { commits } from './commits.ts';
import { confinement } from './confinement.ts';
import { filters } from './filters.ts';
import { groups } from './groups.ts';
import { guard } from './guard.ts';
import { hooks } from './hooks.ts';
import { installs } from './installs.ts';
import { limits } from './limits.ts';
import { merges } from './merges.ts';
import { noSandbox } from './no-sandbox.ts';
import { people } from './people.ts';
import { probes } from './probes.ts';
import { reproductions } from './reproductions.ts';
import { type OpenExecutor, testWith } from './rig.ts';
import { submodules } from './submodules.ts';
import { worktrees } from './worktrees.ts';

/** What every `Executor` must do, on real git and real processes. */
export function conformsToExecutor(open: OpenExecutor) {
  const test = testWith(open);
  for (const [name, part] of Object.entries({
    worktrees,
    agents,
    acp,
    limits,
    commits,
    hooks,
    filters,
    guard,
    checks,
    probes,
    cleanCheckouts,
    reproductions,
    installs,
    merges,
    groups,
    people,
    submodules,
    confinement,
    noSandbox,
  })) {
    describe.concurrent(name, () => part(test));
  }
}
