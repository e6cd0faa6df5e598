import type { RunState, RunSummary } from '@countersign/shared';
import { flagSummary, runHeadline } from '@countersign/shared/wording';
import { changedUnseen } from '../../live/connection.ts';
import { runCache } from '../../live/runs.ts';
import { createSavedStore } from '../../ui/saved-store.ts';
import { toast } from '../../ui/toasts.tsx';

const NOTIFIED_STATES: RunState[] = ['needs_operator', 'ready'];

export const notificationsEnabled = createSavedStore('notifications', false);

export async function toggleNotifications(): Promise<void> {
  if (notificationsEnabled.getState().value) {
    notificationsEnabled.setState({ value: false });
    toast('Notifications are off');
  } else if ('Notification' in window && (await Notification.requestPermission()) === 'granted') {
    notificationsEnabled.setState({ value: true });
    toast('You will be notified when a run needs you or is ready');
  } else {
    toast('The browser does not allow notifications from this address. Allow them in its site settings.', 'bad');
  }
}

function notify(run: RunSummary, open: (id: string) => void): void {
  const body = [runHeadline(run), flagSummary(run)].filter(Boolean).join('. ');
  try {
    // The tag makes several open tabs show one notification.
    const notification = new Notification(run.title, { body, tag: run.id, icon: '/favicon.svg' });
    notification.onclick = () => {
      focus();
      open(run.id);
    };
  } catch {
    // Chrome on Android grants the permission and then refuses the constructor.
    toast(`${run.title}: ${body}`);
  }
}

/** Tells the user of each run that comes to need them or becomes ready. Returns a function that stops it. */
export function notifyOfChanges(open: (id: string) => void): () => void {
  function notifyOf(changed: RunSummary[]): void {
    if (!notificationsEnabled.getState().value) return;
    for (const run of changed) if (NOTIFIED_STATES.includes(run.state)) notify(run, open);
  }
  const stopUnseen = changedUnseen.subscribe(({ runs }) => notifyOf(runs));
  const stopKnown = runCache.subscribe(({ runs: known }, { runs: before }) => {
    if (known === before || !notificationsEnabled.getState().value) return;
    notifyOf([...known.values()].filter(({ id, state }) => (before.get(id)?.state ?? state) !== state));
  });
  return () => {
    stopUnseen();
    stopKnown();
  };
}
