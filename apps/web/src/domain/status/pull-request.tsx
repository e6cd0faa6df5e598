import type { PullRequest } from '@countersign/shared';
import { GitMerge, GitPullRequest, GitPullRequestClosed } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Look, Mark } from '../../ui/badge.tsx';
import { BAD, GOOD, STATE_LOOKS } from './looks.ts';

const STATE_ICONS = { open: GitPullRequest, merged: GitMerge, closed: GitPullRequestClosed };

const CI_LOOKS: Record<Exclude<PullRequest['ci'], 'none'>, Look & { label: string }> = {
  pending: { ...STATE_LOOKS.waiting, label: 'Its CI is running' },
  passed: { ...GOOD, label: 'Its CI passed' },
  failed: { ...BAD, label: 'Its CI failed' },
};

export function PullRequestLink({ pull: { number, url, state, ci } }: { pull: PullRequest }): ReactNode {
  return (
    <a
      // The address is the forge's word, and is followed only if it is a web address.
      href={/^https?:\/\//i.test(url) ? url : undefined}
      target="_blank"
      rel="noreferrer"
      className="flex shrink-0 items-center gap-1 text-soft hover:text-ink"
    >
      <Mark tone="neutral" icon={STATE_ICONS[state]} label={`Pull request, ${state}`} />#{number}
      {ci !== 'none' && <Mark {...CI_LOOKS[ci]} />}
    </a>
  );
}
