import type { RunSummary } from '@countersign/shared';
import { useStore } from 'zustand';
import { toastError } from '../ui/toasts.tsx';
import { trpc } from './client.ts';
import { overview } from './connection.ts';

/** For `useMutation`: pauses all new work, or lets it go on. */
export const pauseIntake = trpc.machine.pauseIntake.mutationOptions({
  onSuccess: (changed) => overview.setState(changed),
  onError: toastError,
});

/** The run's own `detail` cannot say this, since a run in a long queue is not told of a pause. */
export const useAwaitsIntake = ({ state }: RunSummary): boolean =>
  useStore(overview, (now) => state === 'queued' && now?.intakePaused === true);
