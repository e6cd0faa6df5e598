import { createStore, type StoreApi } from 'zustand';

const PREFIX = 'countersign.';

/** Who shares a saved value: every tab of this browser, or only this one. Both outlast a reload. */
type Reach = 'browser' | 'tab';

/** Storage may be blocked, full or damaged, which must not fail the page that uses it. */
function withStorage<T>(reach: Reach, use: (storage: Storage) => T): T | undefined {
  try {
    return use(reach === 'browser' ? localStorage : sessionStorage);
  } catch (error) {
    console.warn("The browser's storage cannot be used, so changes last only until this page is closed.", error);
    return undefined;
  }
}

/** A store whose `value` is kept in the browser's storage, as JSON. If none can be read, it is `initial`. */
export function createSavedStore<T>(key: string, initial: T, reach: Reach = 'browser'): StoreApi<{ value: T }> {
  const name = PREFIX + key;
  const read = (): T => withStorage(reach, (storage) => JSON.parse(storage.getItem(name) ?? 'null')) ?? initial;
  const store = createStore(() => ({ value: read() }));
  let isFollowing = false;
  store.subscribe(({ value }) => {
    if (isFollowing) return;
    withStorage(reach, (storage) =>
      value === undefined ? storage.removeItem(name) : storage.setItem(name, JSON.stringify(value)),
    );
  });
  // Without this, the next change here would overwrite what another tab has saved.
  addEventListener('storage', (event) => {
    if (event.key !== name) return;
    isFollowing = true;
    store.setState({ value: read() });
    isFollowing = false;
  });
  return store;
}

/** Removes all that is saved, but for these keys. Stores keep their values, so the page must be loaded again. */
export function forgetSaved(reach: Reach, kept: string[]): void {
  for (const key of savedKeys(reach))
    if (!kept.includes(key)) withStorage(reach, (storage) => storage.removeItem(PREFIX + key));
}

/** The keys under which something is saved. */
export function savedKeys(reach: Reach): string[] {
  const names = withStorage(reach, Object.keys) ?? [];
  return names.filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));
}
