import { eq } from 'drizzle-orm';
import type { Database } from '../store/database.ts';
import { machineReceipts } from '../store/tables/access.ts';

const REMEMBERED = 1000;

interface Call {
  path: string;
  ctx: { caller: { name: string } };
  input: { requestId?: string };
}

/** Makes requests about the machine idempotent: a repeat gets the first answer. A refused request may be tried again. */
export class Receipts {
  readonly #recent = new Map<string, Promise<unknown>>();

  constructor(private readonly database: Database) {}

  /** The answer is stored, and so outlasts a restart. */
  once<Answer extends object>(call: Call, work: () => Answer | Promise<Answer>): Promise<Answer> {
    return this.onceInMemory(call, async () => {
      const key = keyOf(call);
      if (key === undefined) return work();
      const stored = this.database.select().from(machineReceipts).where(eq(machineReceipts.key, key)).get();
      if (stored) return stored.answer as Answer;
      const answer = await work();
      this.database.insert(machineReceipts).values({ key, answer }).run();
      return answer;
    });
  }

  /** For an answer that holds a secret. */
  async onceInMemory<Answer>(call: Call, work: () => Answer | Promise<Answer>): Promise<Answer> {
    const key = keyOf(call);
    if (key === undefined) return work();
    const earlier = this.#recent.get(key);
    if (earlier) return earlier as Promise<Answer>;
    const answer = Promise.resolve().then(work);
    this.#recent.set(key, answer);
    const [oldest] = this.#recent.keys();
    if (oldest !== undefined && this.#recent.size > REMEMBERED) this.#recent.delete(oldest);
    try {
      return await answer;
    } catch (error) {
      this.#recent.delete(key);
      throw error;
    }
  }
}

/** The same id from another caller, or with other input, is another request, and must not see this one's answer. */
function keyOf({ path, ctx, input }: Call): string | undefined {
  return input.requestId === undefined ? undefined : JSON.stringify([path, ctx.caller.name, input]);
}
