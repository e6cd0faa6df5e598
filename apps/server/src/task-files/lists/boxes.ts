// What a box says, in the lists that are written as Markdown.

import { type Item, plain, withDescendants } from './items.ts';
import { type HeldEntry, refuse } from './list.ts';

/** `[-]` and `[~]` mean begun in Kiro, and cancelled or put off in most other tools. */
export type Dashes = 'open' | 'held';

const isStruck = ({ text }: Item): boolean => /^(\S{1,12} )?~~[^~]+~~( ?[-–—:([].*)?$/.test(plain(text));

export function boxState(path: string, item: Item, dashes: Dashes): 'open' | 'done' | 'held' {
  const { mark, line } = item;
  if (mark === 'x' || isStruck(item) || (mark === null && /^[✓✔✅]/u.test(item.text))) return 'done';
  if (mark === null || mark === ' ' || mark === '/') return 'open';
  if (mark === '-' || mark === '~') return dashes;
  return refuse(`${path}:${line}`, `[${mark}] does not say whether this is done. Write [ ] or [x].`);
}

export const heldBox = (path: string, { line, mark, text }: Item, id: string): HeldEntry => ({
  state: 'held',
  id,
  place: `${path}:${line}`,
  title: plain(text),
  reason: `its box is marked [${mark}].`,
});

/** A tick covers all that is under it, which the user may not have meant. */
export function openUnderTick(path: string, { children }: Item): string[] {
  const open = withDescendants(children).find((item) => item.mark === ' ' && !item.isOptional && !isStruck(item));
  return open ? [`${path}:${open.line}: this box is open under one that is ticked, and is left out with it.`] : [];
}
