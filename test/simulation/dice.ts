/** Seeded chance (mulberry32), so that a failing seed can be run again alone. */
export class Dice {
  constructor(private state: number) {}

  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), 1 | this.state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (probability: number) => this.next() < probability;
  upTo = (most: number) => 1 + Math.floor(this.next() * most);
  pick = <T>(items: readonly T[]): T => items[Math.floor(this.next() * items.length)] as T;
  hash = () =>
    Array.from({ length: 5 }, () =>
      Math.floor(this.next() * 2 ** 32)
        .toString(16)
        .padStart(8, '0'),
    ).join('');
}
