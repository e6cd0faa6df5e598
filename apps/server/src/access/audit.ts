import type { EventFilter, StoredEvent } from '@countersign/shared';
import { formatUsd, isAdjudicator } from '@countersign/shared/wording';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { TokenChange, TokenStore } from '../store/tokens.ts';
import type { AuditEntry, AuditPage } from './schemas.ts';

const AUDITED: StoredEvent['type'][] = [
  'operator_action',
  'clearance',
  'waiver',
  'agent_status',
  'batch_limit',
  'lesson_decision',
  'intake',
  'machine_action',
];
const LESSON_ACTIONS = { accepted: 'accept_lesson', dismissed: 'dismiss_lesson', retired: 'retire_lesson' } as const;
const BLANK = { subject: null, runId: null, head: null, reason: null, detail: null };
const EXPORT_PAGE = 500;

type AuditedAction = Pick<AuditEntry, 'by' | 'action'> & Partial<AuditEntry>;

/** Who did what: the event log's part of the record, merged with the changes to tokens. */
export class Audit {
  constructor(
    private readonly plane: Pick<ControlPlane, 'events' | 'actorsOf'>,
    private readonly tokens: TokenStore,
    private readonly titleOf: (runId: string) => string,
  ) {}

  /** `limit` counts events. The token changes among them come on top, so that no page ends inside one `seq`. */
  page(filter: EventFilter, limit: number, beforeSeq: number = Number.MAX_SAFE_INTEGER): AuditPage {
    const found = this.#newest(filter, limit + 1, beforeSeq);
    const events = found.slice(0, limit);
    const nextBeforeSeq = found.length > limit ? (events.at(-1)?.seq ?? null) : null;
    const changes = this.tokens
      .changesBetween(nextBeforeSeq ?? 0, beforeSeq - 1)
      .filter((change) => passes(change, filter))
      .map(entryOfChange);
    // The sort is stable, so a token change stays ahead of the older event whose `seq` it bears.
    return { entries: [...changes, ...events].sort((a, b) => b.seq - a.seq), nextBeforeSeq };
  }

  /** The whole record, newest first, a page in memory at a time. `show` gives what the reader may see of a page. */
  *entries(filter: EventFilter, show: (entries: AuditEntry[]) => AuditEntry[]): Generator<AuditEntry> {
    let beforeSeq: number | undefined;
    do {
      const page = this.page(filter, EXPORT_PAGE, beforeSeq);
      yield* show(page.entries);
      beforeSeq = page.nextBeforeSeq ?? undefined;
    } while (beforeSeq !== undefined);
  }

  /** Everyone who is on the record, in alphabetical order. */
  people(): string[] {
    const changes = this.tokens.changesBetween(0, Number.MAX_SAFE_INTEGER);
    const names = [...this.plane.actorsOf([...AUDITED, 'adjudication']), ...changes.map(({ by }) => by)];
    return [...new Set(names)].sort();
  }

  /** Most changes of an agent's status are made by no person and are skipped, so a page may take several reads. */
  #newest(filter: EventFilter, count: number, before: number): AuditEntry[] {
    const entries: AuditEntry[] = [];
    let beforeSeq: number | undefined = before;
    while (beforeSeq !== undefined && entries.length < count) {
      const events: StoredEvent[] = this.plane.events({
        ...filter,
        types: AUDITED,
        beforeSeq,
        limit: count,
        newestFirst: true,
      });
      entries.push(...events.flatMap((event) => this.#entryOf(event) ?? []));
      beforeSeq = events[count - 1]?.seq;
    }
    return entries;
  }

  #entryOf(event: StoredEvent): AuditEntry | undefined {
    const action = auditedActionOf(event);
    if (!action) return undefined;
    const { seq, at } = event;
    const runId = action.runId ?? event.runId;
    const subject = runId === null ? null : this.titleOf(runId);
    return { id: `event-${seq}`, seq, at, ...BLANK, runId, subject, ...action };
  }
}

function auditedActionOf(event: StoredEvent): AuditedAction | undefined {
  switch (event.type) {
    case 'operator_action':
      // Its `clearance` or `waiver` says the same, and what it covers.
      if (event.action === 'clear' || event.action === 'waive') return undefined;
      return { by: event.by, action: event.action, head: event.head, reason: event.reason, detail: event.detail };
    case 'clearance': {
      const isRuling = isAdjudicator(event.by);
      // An approved plan is listed by its `operator_action`.
      if (!isRuling && event.lens === 'plan') return undefined;
      const covers = `Covers ${event.covers === 'lens' ? `the ${event.lens} lens` : event.covers}.`;
      const detail = event.dissent === null ? covers : `${covers} Dissent: ${event.dissent}`;
      return { by: event.by, action: isRuling ? 'clearance' : 'clear', head: event.head, reason: event.reason, detail };
    }
    case 'waiver':
      return {
        by: event.by,
        action: 'waive',
        head: event.head,
        reason: event.reason,
        detail: event.findings.join(', '),
      };
    case 'agent_status':
      return event.by === null ? undefined : { by: event.by, action: 'reset_agent', subject: event.agent };
    case 'batch_limit': {
      const detail = event.usd === null ? 'No limit.' : `${formatUsd(event.usd)}.`;
      return { by: event.by, action: 'limit_batch', subject: event.batch, detail };
    }
    case 'lesson_decision': {
      const { by, status, reason, lesson } = event;
      return { by, action: LESSON_ACTIONS[status], runId: lesson.runId, reason, detail: lesson.text };
    }
    case 'intake':
      return { by: event.by, action: event.paused ? 'pause_intake' : 'resume_intake' };
    case 'machine_action':
      return { by: event.by, action: event.action, subject: event.worker };
    default:
      return undefined;
  }
}

/** A change to a token is of the kind `machine`. */
function passes(change: TokenChange, { kind, runId, by }: EventFilter): boolean {
  return !runId && (!kind || kind.includes('machine')) && (!by || by === change.by);
}

function entryOfChange({ id, seq, at, by, action, name, role }: TokenChange): AuditEntry {
  return { id: `token-${id}`, seq, at, ...BLANK, by, action, subject: name, detail: `Role ${role}.` };
}
