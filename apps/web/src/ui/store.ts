import { useSyncExternalStore } from 'react';

/** A value that lives outside React. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function createStore<T>(initial: T): Store<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      if (Object.is(value, current)) return;
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A store that survives a reload, where the browser allows storage. */
export function createSavedStore<T>(key: string, initial: T): Store<T> {
  const name = `countersign.${key}`;
  const store = createStore(initial);
  try {
    const saved = localStorage.getItem(name);
    if (saved !== null) store.set(JSON.parse(saved));
  } catch {
    // Storage is blocked or damaged: the initial value serves.
  }
  store.subscribe(() => {
    try {
      localStorage.setItem(name, JSON.stringify(store.get()));
    } catch {
      // Storage is blocked or full: the value still holds until the page is closed.
    }
  });
  return store;
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

/** Renders again only when the selected part changes, so `select` must not build a new object. */
export function useSelected<T, Part>(store: Store<T>, select: (value: T) => Part): Part {
  return useSyncExternalStore(store.subscribe, () => select(store.get()));
}
