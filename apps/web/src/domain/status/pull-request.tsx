import type { PullRequest } from '@countersign/shared';
import { GitMerge, GitPullRequest, GitPullRequestClosed } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { BAD, GOOD, STATE_STYLES } from './styles.ts';

const STATE_ICONS = { open: GitPullRequest, merged: GitMerge, closed: GitPullRequestClosed };

const CI_STYLES: Record<Exclude<PullRequest['ci'], 'none'>, StatusStyle & { label: string }> = {
  pending: { ...STATE_STYLES.waiting, label: 'Its CI is running' },
  passed: { ...GOOD, label: 'Its CI passed' },
  failed: { ...BAD, label: 'Its CI failed' },
};

export function PullRequestLink({ pull: { number, url, state, ci } }: { pull: PullRequest }): ReactNode {
  return (
    <a
      // The URL comes from GitHub's reply, so it is linked only if it is http or https.
      href={/^https?:\/\//i.test(url) ? url : undefined}
      target="_blank"
      rel="noreferrer"
      className="flex shrink-0 items-center gap-1 text-soft hover:text-ink"
    >
      <StatusIcon tone="neutral" icon={STATE_ICONS[state]} label={`Pull request, ${state}`} />#{number}
      {ci !== 'none' && <StatusIcon {...CI_STYLES[ci]} />}
    </a>
  );
}
