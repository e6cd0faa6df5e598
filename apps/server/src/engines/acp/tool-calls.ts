import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { LRUCache } from 'lru-cache';
import { ToolSubject, type ToolUse } from '../stream/tools.ts';

/** Must exceed the number of tools that can run at once. */
const CALLS_REMEMBERED = 256;

const EFFECTS: Partial<Record<ToolKind, ToolUse['effect']>> = {
  read: 'read',
  edit: 'write',
  delete: 'write',
  move: 'write',
};

interface KnownCall {
  kind: ToolKind;
  name: string;
  subject: string;
  isReported: boolean;
}

/** Reports each tool call once. An agent may announce one before the model has given its arguments. */
export class ToolCalls {
  private readonly calls = new LRUCache<string, KnownCall>({ max: CALLS_REMEMBERED });

  constructor(private readonly report: (use: ToolUse) => void) {}

  /** Gives the tool's kind, which an update may leave out. */
  update({ toolCallId, title, status, rawInput, locations, ...update }: ToolCallUpdate): ToolKind {
    const known = this.calls.get(toolCallId);
    const kind = update.kind ?? known?.kind ?? 'other';
    const effect = EFFECTS[kind] ?? 'other';
    // A title is either the tool's name or a sentence about the call.
    const isName = /^\w+$/.test(title ?? '');
    const name = update.name ?? known?.name ?? (title && isName ? title : kind);
    const file = effect === 'other' ? undefined : locations?.[0]?.path;
    const subject = file || ToolSubject.parse(rawInput) || known?.subject || (isName ? '' : (title ?? ''));
    const isDue = subject !== '' || (status ?? 'pending') !== 'pending';
    this.calls.set(toolCallId, { kind, name, subject, isReported: known?.isReported || isDue });
    if (isDue && !known?.isReported) this.report({ name, subject, effect });
    return kind;
  }
}
