import { TriangleAlert, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { connection, overview } from '../../live/connection.ts';
import { retryNow, useLoadFailure } from '../../live/failures.ts';

const BANNER = 'flex items-center justify-center gap-2 border-t bg-warn/10 px-3 py-1.5 text-warn';

/** Says so whenever the page may not show what the server knows, or the server cannot move runs on. */
export function StaleBanner(): ReactNode {
  const isLost = useStore(connection) === 'lost';
  const failure = useLoadFailure();
  const troubles = useStore(overview, (now) => now?.troubles);
  return (
    <div role="status">
      {isLost && (
        <p className={BANNER}>
          <WifiOff />
          Connection lost. Reconnecting; what you see may be out of date.
        </p>
      )}
      {!isLost &&
        troubles?.map(({ subject, detail, cure }) => (
          <p key={subject} className={BANNER}>
            <TriangleAlert />
            <span className="min-w-0">
              Runs are held up. {detail} {cure}
            </span>
          </p>
        ))}
      {!isLost && failure !== undefined && (
        <p className={BANNER}>
          <TriangleAlert />
          <span className="line-clamp-3 min-w-0">A request failed, so what you see may be out of date. {failure}</span>
          <button type="button" onClick={retryNow} className="shrink-0 font-medium underline">
            Try again now
          </button>
        </p>
      )}
    </div>
  );
}
