import type { PullRequest, RunSummary } from '@countersign/shared';
import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestCreate } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { BAD, GOOD, STATE_STYLES } from './styles.ts';

const STATE_ICONS = { open: GitPullRequest, merged: GitMerge, closed: GitPullRequestClosed };

const CI_STYLES: Record<Exclude<PullRequest['ci'], 'none'>, StatusStyle & { label: string }> = {
  pending: { ...STATE_STYLES.waiting, label: 'Its CI is running' },
  passed: { ...GOOD, label: 'Its CI passed' },
  failed: { ...BAD, label: 'Its CI failed' },
};

function OutsideLink({ url, children }: { url: string; children: ReactNode }): ReactNode {
  return (
    <a
      // The URL comes from a code host, so it is linked only if it is http or https.
      href={/^https?:\/\//i.test(url) ? url : undefined}
      title={url}
      target="_blank"
      rel="noreferrer"
      className="flex shrink-0 items-center gap-1 text-soft hover:text-ink"
    >
      {children}
    </a>
  );
}

/** Leads to the run's pull request, or to where the remote offers a merge request for its pushed branch. */
export function ForgeLink({ run: { pullRequest, pushed } }: { run: RunSummary }): ReactNode {
  if (pullRequest) {
    const { number, url, state, ci } = pullRequest;
    return (
      <OutsideLink url={url}>
        <StatusIcon tone="neutral" icon={STATE_ICONS[state]} label={`Pull request, ${state}`} />#{number}
        {ci !== 'none' && <StatusIcon {...CI_STYLES[ci]} />}
      </OutsideLink>
    );
  }
  return (
    pushed?.link && (
      <OutsideLink url={pushed.link}>
        <GitPullRequestCreate aria-hidden />
        Merge request
      </OutsideLink>
    )
  );
}
