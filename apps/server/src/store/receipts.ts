import { isMapping } from '@countersign/shared';
import { eq } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../core/model/refusal.ts';
import { sha256 } from '../hash.ts';
import type { Database } from './database.ts';
import { receipts } from './tables/log.ts';
import type { WriteQueue } from './write-queue.ts';

export type Receipt = typeof receipts.$inferSelect;

/** For work that stores its receipt in its own transaction. Undefined for a request without an id. */
export type ReceiptFor<Answer> = (answer: Answer) => Receipt | undefined;

interface Identified {
  requestId?: string;
}

const keyOf = (scope: string[], requestId: string): string => [...scope, requestId].join(' ');

const withSortedKeys = (_: string, value: unknown): unknown =>
  isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

const digestOf = (request: Identified): string => sha256(JSON.stringify(request, withSortedKeys));

/** Makes requests safe to repeat: one that comes back with its `requestId` gets the first answer, and does nothing more. */
export class Receipts {
  /** Requests under way, whose answer is a promise. */
  private readonly pending = new Map<string, Omit<Receipt, 'key'>>();
  private readonly secrets = new LRUCache<string, Omit<Receipt, 'key'>>({ max: 1000 });

  constructor(
    private readonly database: Database,
    private readonly writes: WriteQueue,
  ) {}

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
    const answer = await answering.catch((error: unknown) => {
      this.pending.delete(key);
      throw error;
    });
    if (secret) this.secrets.set(key, receiptFor(answer));
    if (secret || this.stored(key)) this.pending.delete(key);
    else this.saveInBackground(receiptFor(answer));
    return answer;
  }

  has(scope: string[], requestId: string): boolean {
    return this.stored(keyOf(scope, requestId)) !== undefined;
  }

  save(receipt: Receipt): void {
    this.database.insert(receipts).values(receipt).onConflictDoNothing().run();
  }

  /** The work is done, so its answer does not wait for the database. Until it is stored, a repeat finds it pending. */
  private saveInBackground(receipt: Receipt): void {
    const save = (): void => {
      this.save(receipt);
      this.pending.delete(receipt.key);
    };
    this.writes.inBackground(save, "A request's receipt could not be stored");
  }

  private stored(key: string): Receipt | undefined {
    return this.database.select().from(receipts).where(eq(receipts.key, key)).get();
  }
}
