import type { Lesson } from '@countersign/shared';
import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { toast } from '../ui/toasts.tsx';
import { queryClient, trpc } from './client.ts';

/** For a request that makes or decides on a lesson. The lists are read again even after a refusal, as they may be stale. */
export function useLessonChange<Input>(
  send: (input: Input) => Promise<Lesson>,
): UseMutationResult<Lesson, Error, Input> {
  return useMutation({
    mutationFn: send,
    onSuccess: ({ status }) => toast(`The lesson is ${status}`),
    onSettled() {
      for (const list of [trpc.lessons, trpc.digest]) void queryClient.invalidateQueries(list.pathFilter());
    },
  });
}
