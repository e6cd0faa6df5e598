import type { RunSummary } from '@countersign/shared';
import { useWindowEvent } from '@mantine/hooks';
import { useNavigate } from '@tanstack/react-router';
import { beginAction } from '../../domain/actions/begin.ts';
import { toRun } from '../../domain/run-route.ts';
import { useHasRole } from '../../live/session.ts';
import { useKeys } from '../../ui/keys.ts';
import { usePlace } from '../../ui/places.ts';

/** The line that had the focus last. A run that moves to another part is no longer that line. */
interface Cursor {
  key: string;
  index: number;
}

const allLines = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>('main [data-run]')];
const focusedLine = (): HTMLElement | null | undefined => document.activeElement?.closest('[data-run]');
const keyOf = (line: HTMLElement): string => `${line.closest('section')?.id} ${line.dataset.run}`;

/** Binds the keys that go through the digest's runs. */
export function useRunKeys(runs: RunSummary[]): void {
  const navigate = useNavigate();
  const mayOperate = useHasRole('operator');
  const [cursor, setCursor] = usePlace<Cursor>('digest-cursor', { key: '', index: 0 });
  function move(step: 1 | -1): void {
    const lines = allLines();
    const at = lines.findIndex((line) => keyOf(line) === cursor.key);
    // Once a run has been dealt with, the next one has moved up into its place.
    const next = at >= 0 ? at + step : cursor.index + Math.min(step, 0);
    const line = lines[Math.max(0, Math.min(next, lines.length - 1))];
    line?.querySelector('a')?.focus({ preventScroll: true });
    line?.scrollIntoView({ block: 'center' });
  }
  function withFocused(use: (run: RunSummary) => void): void {
    const run = runs.find(({ id }) => id === focusedLine()?.dataset.run);
    if (run) use(run);
  }
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    d: () => withFocused(({ id }) => navigate({ ...toRun(id, 'changes'), hash: 'tabs' })),
    m: () => withFocused((run) => mayOperate && run.actions.includes('merge') && beginAction('merge', [run])),
  });
  useWindowEvent('focusin', () => {
    const line = focusedLine();
    if (line) setCursor(() => ({ key: keyOf(line), index: allLines().indexOf(line) }));
  });
}
