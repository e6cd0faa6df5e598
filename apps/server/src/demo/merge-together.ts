import { Refusal } from '../core/model/refusal.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';

/** Plays the operator who selects these runs and presses Merge, once all of them are ready. */
export async function mergeTogether(plane: ControlPlane, ids: string[]): Promise<void> {
  await new Promise<void>((resolve) => {
    const look = (): void => {
      if (ids.some((id) => plane.run(id).state !== 'ready')) return;
      unwatch();
      resolve();
    };
    const unwatch = plane.watch(({ runs }) => runs.some(({ id }) => ids.includes(id)) && look());
    look();
  });
  const merges = ids.map((id) => plane.act(id, { action: 'merge', head: plane.run(id).head }, 'demo'));
  // The demo's own user may have acted on a run first.
  await Promise.all(merges).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
}
