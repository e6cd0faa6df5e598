import { useEffect, useEffectEvent } from 'react';

const HANDLES_ITS_OWN_KEYS =
  'input:not([type=checkbox]), textarea, select, [contenteditable], [role=dialog], [role=alertdialog], [role=menu]';

export const handlesItsOwnKeys = (target: unknown): boolean =>
  target instanceof Element && target.closest(HANDLES_ITS_OWN_KEYS) !== null;

/** Binds single keys, except while the user types or a dialog is open. `mod+k` is Ctrl or Cmd with K, anywhere. */
export function useKeys(bindings: Record<string, () => void>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const modified = event.metaKey || event.ctrlKey;
    const [target] = event.composedPath();
    if (event.altKey || event.defaultPrevented) return;
    if (!modified && handlesItsOwnKeys(target)) return;
    const binding = bindings[modified ? `mod+${event.key}` : event.key];
    if (!binding) return;
    event.preventDefault();
    binding();
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

export const MOD_KEY = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';
