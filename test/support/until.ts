import { setTimeout as sleep } from 'node:timers/promises';

type Found<T> = Exclude<Awaited<T>, false | null | undefined | 0 | ''>;

/** Waits for the probe to give something truthy. It asks ever less often, to leave the CPU to what it waits for. */
export async function until<T>(what: string, probe: () => T, timeoutMs = 45_000): Promise<Found<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, 100)) {
    const found = await probe();
    if (found) return found as Found<T>;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}.`);
    await sleep(pause);
  }
}

/** For an agent that works until something ends it. */
export const never = (): Promise<never> => new Promise(() => {});

/** Holds whoever awaits `opened` until the test calls `open`. */
export function latch(): { opened: Promise<void>; open: () => void } {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
