import { useCallback, useState } from 'react';
import { useStore } from 'zustand';
import { createSavedStore } from './saved-store.ts';

const places = createSavedStore<Record<string, unknown>>('places', {}, 'tab');

/** Like `useState`, for where a reader is and what they have picked. It outlasts the component and a reload of its tab. */
export function usePlace<T>(key: string, initial: T): [T, (change: (before: T) => T) => void] {
  const [unset] = useState(initial);
  const placeIn = useCallback(
    ({ value }: { value: Record<string, unknown> }) => (value[key] ?? unset) as T,
    [key, unset],
  );
  const update = useCallback(
    (change: (before: T) => T) => places.setState((all) => ({ value: { ...all.value, [key]: change(placeIn(all)) } })),
    [key, placeIn],
  );
  return [useStore(places, placeIn), update];
}
