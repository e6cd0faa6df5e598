import type { Run } from '@countersign/shared';
import { ALLOWING_HOSTS, REFUSED_HOSTS, whoWasRefused } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { CopyBox } from '../../ui/copy.tsx';

/** What the allow-list kept the run's processes from. A host is never a link, as an agent may have chosen it. */
export function RefusedHostsCard({ run }: { run: Run }): ReactNode {
  return (
    <section aria-label={REFUSED_HOSTS} className="card space-y-2 px-4 py-3">
      <div>
        <h2 className="font-semibold">{REFUSED_HOSTS}</h2>
        <p className="text-soft">{ALLOWING_HOSTS}</p>
      </div>
      <ul className="max-h-72 space-y-2 overflow-y-auto">
        {run.refusedHosts.map((refused) => (
          <li key={refused.host} className="grid items-center gap-x-4 gap-y-1 md:grid-cols-2">
            <p className="min-w-0 [overflow-wrap:anywhere]">
              <span className="font-medium">{refused.host}</span>{' '}
              <span className="text-soft">for {whoWasRefused(refused)}</span>
            </p>
            <CopyBox label={`Copy the line that allows ${refused.host}`} text={refused.line} />
          </li>
        ))}
      </ul>
    </section>
  );
}
