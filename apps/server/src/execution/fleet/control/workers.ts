import { Time } from '@countersign/shared';
import { z } from 'zod';
import { Refusal } from '../../../core/model/refusal.ts';
import { readJson, writeAtomically } from '../../step-files.ts';
import { CheckIn } from '../protocol.ts';

const Member = CheckIn.omit({ runs: true }).extend({ name: z.string(), draining: z.boolean(), lastSeenAt: Time });
export type Member = z.infer<typeof Member>;

/** `expected`: the control plane has just started, and the worker has yet to show whether it is still there. */
export type Presence = 'online' | 'expected' | 'offline';

const SAVE_EVERY_MS = 60_000;

/** The workers that have ever checked in, and which of them are there now. */
export class Workers {
  private readonly members: Map<string, Member>;
  private readonly heardAt = new Map<string, number>();
  private readonly openedAt = performance.now();
  private savedAt = this.openedAt;

  constructor(
    private readonly file: string,
    private readonly lostAfterMs: number,
  ) {
    const known = z.array(Member).safeParse(readJson(file)).data ?? [];
    this.members = new Map(known.map((member) => [member.name, member]));
  }

  all(): Member[] {
    return [...this.members.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  named(name: string): Member {
    const member = this.members.get(name);
    if (member) return member;
    const names = [...this.members.keys()].join(', ') || 'none';
    throw new Refusal('not_found', `There is no worker "${name}". The workers are: ${names}.`);
  }

  presence({ name, leaving }: Member): Presence {
    const heardAt = this.heardAt.get(name);
    if (leaving || performance.now() - (heardAt ?? this.openedAt) > this.lostAfterMs) return 'offline';
    return heardAt === undefined ? 'expected' : 'online';
  }

  checkIn(name: string, { runs: _, ...facts }: CheckIn): void {
    const before = this.members.get(name);
    if (before && before.homeId !== facts.homeId && this.presence(before) === 'online') {
      throw new Refusal(
        'conflict',
        `The token "${name}" is in use by a worker on ${before.host}. Give each worker a token of its own.`,
      );
    }
    const member = { ...facts, name, draining: before?.draining ?? false, lastSeenAt: new Date().toISOString() };
    const isNews = JSON.stringify({ ...before, lastSeenAt: '' }) !== JSON.stringify({ ...member, lastSeenAt: '' });
    this.members.set(name, member);
    this.heardAt.set(name, performance.now());
    if (isNews || performance.now() - this.savedAt > SAVE_EVERY_MS) this.save();
  }

  /** It counts as offline until it next checks in. */
  doubt(name: string, instance: string): void {
    if (this.members.get(name)?.instance === instance) this.heardAt.set(name, Number.NEGATIVE_INFINITY);
  }

  drain(name: string, draining: boolean): void {
    this.members.set(name, { ...this.named(name), draining });
    this.save();
  }

  forget(name: string): void {
    if (this.presence(this.named(name)) === 'online') {
      throw new Refusal('conflict', `The worker "${name}" is online. Drain it and end it first.`);
    }
    this.members.delete(name);
    this.save();
  }

  private save(): void {
    writeAtomically(this.file, this.all());
    this.savedAt = performance.now();
  }
}
