import { createStore, type StoreApi } from 'zustand';
import { persist } from 'zustand/middleware';

/** A store whose `value` is kept in the browser's storage, as JSON. If that cannot be read, it starts as `initial`. */
export function createSavedStore<T>(key: string, initial: T): StoreApi<{ value: T }> {
  return createStore<{ value: T }>()(
    persist(() => ({ value: initial }), {
      name: `countersign.${key}`,
      storage: {
        getItem(name) {
          const saved = localStorage.getItem(name);
          return saved === null ? null : { state: { value: JSON.parse(saved) } };
        },
        setItem(name, { state }) {
          try {
            localStorage.setItem(name, JSON.stringify(state.value));
          } catch (error) {
            // Storage may be blocked or full, which must not fail the action that changed the value.
            console.warn(`${name} could not be saved, and lasts only until this page is closed.`, error);
          }
        },
        removeItem: (name) => localStorage.removeItem(name),
      },
    }),
  );
}
