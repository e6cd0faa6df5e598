import { lazyRouteComponent } from '@tanstack/react-router';
import { type ReactNode, Suspense, useEffect } from 'react';
import { useStore } from 'zustand';
import { pendingAction } from '../../domain/actions/begin.ts';

// Unlike React's `lazy`, these can be loaded ahead of time, and then open before the next key is pressed.
const ActionDialog = lazyRouteComponent(() => import('../actions/action-dialog.tsx'), 'ActionDialog');
const Palette = lazyRouteComponent(() => import('./palette.tsx'), 'Palette');
const Shortcuts = lazyRouteComponent(() => import('./shortcuts.tsx'), 'Shortcuts');

export type OverlayName = 'palette' | 'shortcuts';

/** The first load does without the dialogs. They are fetched as soon as a pointer or a key is used. */
function preloadAtFirstInput(): () => void {
  const listening = new AbortController();
  function preload(): void {
    listening.abort();
    for (const overlay of [ActionDialog, Palette, Shortcuts]) void overlay.preload?.();
  }
  for (const type of ['pointerover', 'keydown']) addEventListener(type, preload, { signal: listening.signal });
  return () => listening.abort();
}

/** What opens over any page. An action's dialog is here, since the row that opened it may move or vanish meanwhile. */
export function Overlays({ open, onClose }: { open: OverlayName | null; onClose(): void }): ReactNode {
  const pending = useStore(pendingAction);
  useEffect(preloadAtFirstInput, []);
  return (
    <>
      <Suspense>{pending && <ActionDialog key={pending.requestId} pending={pending} />}</Suspense>
      <Suspense>
        {open === 'palette' && <Palette onClose={onClose} />}
        {open === 'shortcuts' && <Shortcuts onClose={onClose} />}
      </Suspense>
    </>
  );
}
