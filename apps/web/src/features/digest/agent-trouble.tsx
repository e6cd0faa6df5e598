import type { Digest } from '@countersign/shared';
import { fallbackSentence, outageSentence } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { BAD, FELL_BACK, STATE_STYLES } from '../../domain/status/styles.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { useNow } from '../../ui/clock.tsx';
import { Panel } from '../../ui/layout.tsx';

export function AgentTrouble({ digest: { outages, fallbacks } }: { digest: Digest }): ReactNode {
  const now = useNow(outages.some(({ until }) => until !== null));
  if (outages.length + fallbacks.length === 0) return null;
  return (
    <Panel title="Outages and fallbacks">
      <ul className="space-y-1.5 px-3 py-2.5 *:flex *:gap-2 sm:px-4">
        {outages.map((outage) => (
          <li key={`${outage.agent} ${outage.cause}`}>
            <StatusIcon {...(outage.lasts && !outage.until ? BAD : STATE_STYLES.waiting)} className="mt-[3px]" />
            <p className="min-w-0">
              {outageSentence(outage, now)}{' '}
              {outage.command && (
                <Link to="/agents" className="link underline">
                  Go to Agents
                </Link>
              )}
            </p>
          </li>
        ))}
        {fallbacks.map((fallback) => (
          <li key={fallbackSentence(fallback)}>
            <StatusIcon {...FELL_BACK} className="mt-[3px]" />
            <p className="min-w-0">{fallbackSentence(fallback)}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
