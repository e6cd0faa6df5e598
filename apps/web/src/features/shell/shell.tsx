import { Outlet, useNavigate } from '@tanstack/react-router';
import { type ReactNode, useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { toRun } from '../../domain/run-route.ts';
import { overview, startLiveUpdates } from '../../live/connection.ts';
import { useRunList } from '../../live/run-list.ts';
import { useHasRole } from '../../live/session.ts';
import { useKeys } from '../../ui/keys.ts';
import { pageName } from '../../ui/layout.tsx';
import { Toasts } from '../../ui/toasts.tsx';
import { notifyOfChanges } from './notifications.ts';
import { type OverlayName, Overlays } from './overlays.tsx';
import { StaleBanner } from './stale-banner.tsx';
import { TopBar } from './top-bar.tsx';

export function Shell(): ReactNode {
  const [overlay, setOverlay] = useState<OverlayName | null>(null);
  const navigate = useNavigate();
  const mayOperate = useHasRole('operator');
  useRunList();
  useEffect(startLiveUpdates, []);
  useEffect(() => notifyOfChanges((id) => navigate(toRun(id))), [navigate]);
  useKeys({
    'mod+k': () => setOverlay(overlay === 'palette' ? null : 'palette'),
    '?': () => setOverlay('shortcuts'),
    n: () => mayOperate && navigate({ to: '/new' }),
  });
  return (
    <>
      <TabTitle />
      <header className="sticky top-0 z-20 border-b bg-card">
        <TopBar onPalette={() => setOverlay('palette')} onShortcuts={() => setOverlay('shortcuts')} />
        <StaleBanner />
        <Toasts />
      </header>
      <main className="mx-auto max-w-360 px-3 py-4 sm:px-6 sm:py-5">
        <Outlet />
      </main>
      <Overlays open={overlay} onClose={() => setOverlay(null)} />
    </>
  );
}

function TabTitle(): null {
  const count = useStore(overview, (now) => now?.needsOperator ?? 0);
  const name = useStore(pageName);
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ''}${name && `${name} · `}Countersign`;
  }, [count, name]);
  return null;
}
