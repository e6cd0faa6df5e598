// What someone who submits a task should know at once. Nothing here refuses a task.
import type { RunSettings } from '@countersign/shared';
import { nameSome, plural } from '@countersign/shared/wording';
import { LRUCache } from 'lru-cache';
import { REPOSITORY_FILE } from '../../settings/files.ts';
import { matchesFromTop } from '../../workspace/files/globs.ts';
import type { CheckoutState } from '../../workspace/history/checkout-state.ts';
import type { Repositories, StartingPoint } from '../../workspace/history/repositories.ts';

/** In a burst of submissions from one checkout, the first few each look at it, and the rest share the last answer. */
const BURST = { ms: 3000, looks: 3 };

interface Burst {
  looks: number;
  isLooking: boolean;
  state: Promise<CheckoutState | null>;
}

/** The run sees its settings and the files of `copy` as they are in the checkout. */
const isSeenByRun = (path: string, { copy }: RunSettings): boolean =>
  path.split('/').at(-1) === REPOSITORY_FILE || copy.some((glob) => matchesFromTop(path.replace(/\/$/, ''), glob));

function checkoutWarnings({ branch, upstream, uncommitted }: CheckoutState, settings: RunSettings): string[] {
  const warnings: string[] = [];
  const unseen = uncommitted.filter((path) => !isSeenByRun(path, settings));
  if (unseen.length > 0)
    warnings.push(`The checkout has uncommitted changes in ${nameSome(unseen)}. Agents see only what is committed.`);
  const isFromForge = settings.deliver === 'pull_request';
  if (upstream?.behind && !isFromForge)
    warnings.push(
      `${branch} is ${plural(upstream.behind, 'commit')} behind its upstream, ${upstream.name}. A run starts from ${branch} as it is here, so pull first.`,
    );
  if (upstream?.ahead && isFromForge)
    warnings.push(
      `${branch} is ${plural(upstream.ahead, 'commit')} ahead of ${upstream.name}. A pull request starts from what is pushed.`,
    );
  return warnings;
}

/** The one source of the warnings that a submission and its preview give. */
export class SubmissionWarnings {
  private readonly bursts = new LRUCache<string, Burst>({ max: 100, ttl: BURST.ms });

  constructor(private readonly repositories: Repositories) {}

  /** `local` is where the run would start in the checkout, and `base` is what the request calls that. */
  async of(local: StartingPoint, base: string | undefined, settings: RunSettings): Promise<string[]> {
    const state = await this.checkoutState(local);
    const startsFromCheckout =
      base === undefined || base === 'HEAD' || (local.baseRef !== null && local.baseRef === state?.branch);
    return state && startsFromCheckout ? checkoutWarnings(state, settings) : [];
  }

  private checkoutState({ repo, base }: StartingPoint): Promise<CheckoutState | null> {
    const key = `${base} ${repo}`;
    const last = this.bursts.get(key);
    if (last && (last.isLooking || last.looks >= BURST.looks)) return last.state;
    const state = this.repositories.checkoutState(repo).finally(() => {
      burst.isLooking = false;
    });
    const burst: Burst = { looks: (last?.looks ?? 0) + 1, isLooking: true, state };
    this.bursts.set(key, burst);
    return state;
  }
}
