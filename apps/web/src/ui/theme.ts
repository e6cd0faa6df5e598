import { Monitor, Moon, Sun } from 'lucide-react';
import { useStore } from 'zustand';
import { useMedia } from './media.ts';
import { createSavedStore } from './saved-store.ts';

export const THEMES = [
  { value: 'system', label: 'System theme', icon: Monitor },
  { value: 'light', label: 'Light theme', icon: Sun },
  { value: 'dark', label: 'Dark theme', icon: Moon },
] as const;

export const theme = createSavedStore<(typeof THEMES)[number]['value']>('theme', 'system');

function applyTheme(): void {
  document.documentElement.dataset.theme = theme.getState().value;
}

applyTheme();
theme.subscribe(applyTheme);

/** Whether the page is dark, for parts that its CSS cannot style, such as a canvas or the diff viewer. */
export function useIsDark(): boolean {
  const prefersDark = useMedia('(prefers-color-scheme: dark)');
  const chosen = useStore(theme).value;
  return chosen === 'system' ? prefersDark : chosen === 'dark';
}
