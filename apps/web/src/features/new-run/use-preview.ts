import type { SubmitPreview } from '@countersign/shared';
import { useDebouncedValue } from '@mantine/hooks';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { api } from '../../live/client.ts';
import type { NewRunForm } from './form.ts';

const TYPING_PAUSE_MS = 300;

/** What the server would give this run. While the next answer loads, only one about the same repository stays. */
export function usePreview(
  { task, mode }: NewRunForm,
  typedRepo: string,
  typedBase: string,
  rerunOf: string | undefined,
): UseQueryResult<SubmitPreview> {
  const [repo] = useDebouncedValue(typedRepo, TYPING_PAUSE_MS);
  const [base] = useDebouncedValue(typedBase.trim(), TYPING_PAUSE_MS);
  const [checklist] = useDebouncedValue(mode === 'checklist' ? task : undefined, TYPING_PAUSE_MS);
  return useQuery({
    queryKey: ['submit-preview', repo, base, rerunOf, mode, checklist],
    queryFn: ({ signal }) => api.runs.previewSubmit.mutate({ repo, base, rerunOf, mode, task: checklist }, { signal }),
    enabled: repo !== '',
    gcTime: 0,
    placeholderData: (last, query) => (query?.queryKey[1] === repo ? last : undefined),
  });
}
