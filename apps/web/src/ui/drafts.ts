import { useCallback } from 'react';
import { type StoreApi, useStore } from 'zustand';
import { createSavedStore, savedKeys } from './saved-store.ts';

/**
 * What someone has typed and not yet sent or discarded. A new tab starts from what was typed last, and a tab that has
 * been typed in keeps its own text, so two tabs can hold two drafts of one form.
 */
interface Draft {
  own: StoreApi<{ value: unknown }>;
  shared: StoreApi<{ value: unknown }>;
}

const drafts = new Map<string, Draft>();
let prefix = 'draft.';

/** Whoever signs in next in this browser gets their own drafts. */
export function setDraftOwner(name: string): void {
  prefix = `draft.${encodeURIComponent(name)}/`;
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function draftAt(name: string): Draft {
  const known = drafts.get(name);
  if (known) return known;
  const own = createSavedStore<unknown>(name, undefined, 'tab');
  const shared = createSavedStore<unknown>(name, undefined);
  shared.subscribe(({ value }, before) => {
    // Another tab has sent or discarded this very text.
    if (value === undefined && isSame(before.value, own.getState().value)) own.setState({ value });
  });
  drafts.set(name, { own, shared });
  return { own, shared };
}

/** The draft under this key, if there is one. */
export function readDraft<T>(key: string): T | undefined {
  const { own, shared } = draftAt(prefix + key);
  return (own.getState().value ?? shared.getState().value) as T | undefined;
}

function saveDraft(key: string, value: unknown): void {
  for (const store of Object.values(draftAt(prefix + key))) store.setState({ value });
}

/** Like `useState`, but the value outlasts the component, a reload and the tab, until `discardDraft` is called. */
export function useDraft<T>(key: string, initial: T): [T, (value: T) => void] {
  const { own, shared } = draftAt(prefix + key);
  const [ownValue, sharedValue] = [useStore(own).value, useStore(shared).value];
  return [
    ((ownValue ?? sharedValue) as T | undefined) ?? initial,
    useCallback((value) => saveDraft(key, value), [key]),
  ];
}

/** Discards the draft under this key, and those under `key/…`, such as the fields of one dialog. */
export function discardDraft(key: string): void {
  const names = new Set([...drafts.keys(), ...savedKeys('tab'), ...savedKeys('browser')]);
  for (const name of names) {
    if (!`${name}/`.startsWith(`${prefix}${key}/`)) continue;
    const { own, shared } = draftAt(name);
    own.setState({ value: undefined });
    shared.setState({ value: undefined });
  }
}
