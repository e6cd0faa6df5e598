// The demo plays an operator too, for what never happens without one.
import type { ActionRequest, Run } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';

export const OPERATOR = 'demo';

/** Acts on all of the runs at once, when each of them is due. */
async function actWhen(
  plane: ControlPlane,
  ids: string[],
  isDue: (run: Run) => boolean,
  requestFor: (run: Run) => ActionRequest,
): Promise<void> {
  await new Promise<void>((resolve) => {
    const look = (): void => {
      if (!ids.every((id) => isDue(plane.run(id)))) return;
      unwatch();
      resolve();
    };
    const unwatch = plane.watch(({ runs }) => runs.some(({ id }) => ids.includes(id)) && look());
    look();
  });
  const actions = ids.map((id) => plane.act(id, requestFor(plane.run(id)), OPERATOR));
  // The demo's own user may have acted on a run first.
  await Promise.all(actions).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
}

export const mergeTogether = (plane: ControlPlane, ids: string[]): Promise<void> =>
  actWhen(
    plane,
    ids,
    ({ state }) => state === 'ready',
    ({ head }) => ({ action: 'merge', head }),
  );

export const waiveAtCeiling = (plane: ControlPlane, id: string, reason: string): Promise<void> =>
  actWhen(
    plane,
    [id],
    (run) => run.reason === 'review_ceiling',
    ({ head, findings }) => ({ action: 'waive', head, reason, findings: findings.map((finding) => finding.id) }),
  );
