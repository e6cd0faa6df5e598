import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 answers a burst of requests by growing its heap to several times what is alive, and keeps that.
 * Call this after start-up: a changed flag makes Node compile its own modules anew as they are loaded.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=50');
}
