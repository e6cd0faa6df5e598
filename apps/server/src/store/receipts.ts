import { createHash } from 'node:crypto';
import { eq } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../core/model/refusal.ts';
import type { Database } from './database.ts';
import { receipts } from './tables/log.ts';

export type Receipt = typeof receipts.$inferSelect;

/** For work that stores its receipt in its own transaction. Undefined for a request without an id. */
export type ReceiptFor<Answer> = (answer: Answer) => Receipt | undefined;

interface Identified {
  requestId?: string;
}

const keyOf = (scope: string[], requestId: string): string => [...scope, requestId].join(' ');

const withSortedKeys = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const digestOf = (request: Identified): string =>
  createHash('sha256').update(JSON.stringify(request, withSortedKeys)).digest('hex');

/** Makes requests safe to repeat: one that comes back with its `requestId` gets the first answer, and does nothing more. */
export class Receipts {
  /** Requests under way, whose answer is a promise. */
  private readonly pending = new Map<string, Omit<Receipt, 'key'>>();
  private readonly secrets = new LRUCache<string, Omit<Receipt, 'key'>>({ max: 1000 });

  constructor(private readonly database: Database) {}

  /**
   * `scope` says whose ids must differ, such as those of one action on one run. A refused request leaves no receipt.
   * A `secret` answer is kept in memory only.
   */
  async once<Answer>(
    scope: string[],
    request: Identified,
    work: (receiptFor: ReceiptFor<Answer>) => Answer | Promise<Answer>,
    { secret = false } = {},
  ): Promise<Answer> {
    if (request.requestId === undefined) return work(() => undefined);
    const [key, digest] = [keyOf(scope, request.requestId), digestOf(request)];
    const earlier = this.pending.get(key) ?? this.secrets.get(key) ?? this.stored(key);
    if (earlier?.digest && earlier.digest !== digest)
      throw new Refusal(
        'conflict',
        `The requestId "${request.requestId}" was used for a different request. Give this one a new id.`,
      );
    if (earlier) return earlier.answer as Answer;

    const receiptFor = (answer: Answer): Receipt => ({ key, digest, answer });
    const answering = Promise.resolve(receiptFor).then(work);
    this.pending.set(key, { digest, answer: answering });
    try {
      const answer = await answering;
      if (secret) this.secrets.set(key, receiptFor(answer));
      else this.save(receiptFor(answer));
      return answer;
    } finally {
      this.pending.delete(key);
    }
  }

  has(scope: string[], requestId: string): boolean {
    return this.stored(keyOf(scope, requestId)) !== undefined;
  }

  save(receipt: Receipt): void {
    this.database.insert(receipts).values(receipt).onConflictDoNothing().run();
  }

  private stored(key: string): Receipt | undefined {
    return this.database.select().from(receipts).where(eq(receipts.key, key)).get();
  }
}
