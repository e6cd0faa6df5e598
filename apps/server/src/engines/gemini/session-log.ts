import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { CallContext } from '../engine.ts';
import { readEvent } from '../stream/events.ts';
import { LoggedReply } from './events.ts';
import { geminiHome, projectNameOf } from './files.ts';

const Projects = z.object({ projects: z.record(z.string(), z.string()) });
const CHUNK_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;
const TAIL_BYTES = 4096;
const FINAL_REWIND = /(?<=\n)\{"\$rewindTo":"[\w-]+"\}\n(\{"\$set":.*\n)*$/;

/**
 * Follows the file in which Gemini CLI records a conversation. Its output gives usage only at the very end, so this is
 * what lets a budget stop a call, and what a stopped call is charged by.
 */
export class SessionLog {
  private readonly offsets = new Map<string, number>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly context: CallContext,
    private readonly sessionId: string,
    /** An ISO time. Replies before it belong to the calls that this one resumes. */
    private readonly since: string,
  ) {}

  newReplies(): LoggedReply[] {
    const replies: LoggedReply[] = [];
    try {
      for (const line of this.newLines()) {
        // A reply is written again each time one of its tool calls moves on.
        const reply = line.includes('"tokens"') ? readEvent(line, LoggedReply) : null;
        if (!reply || reply.timestamp < this.since || this.seen.has(reply.id)) continue;
        this.seen.add(reply.id);
        replies.push(reply);
      }
    } catch {
      // The log is not there yet, or this release keeps it elsewhere. The final statistics do not depend on it.
    }
    return replies;
  }

  /**
   * When it is told to end, Gemini CLI notes that the whole turn is taken back, which leaves nothing to resume. The
   * turn's edits are kept, so this removes that note. Only for a process that has ended.
   */
  keepAbortedTurn(): void {
    for (const file of this.files()) {
      const descriptor = openSync(file, constants.O_RDWR | constants.O_NONBLOCK | constants.O_NOFOLLOW);
      try {
        const start = Math.max(0, fstatSync(descriptor).size - TAIL_BYTES);
        const tail = Buffer.alloc(TAIL_BYTES);
        const rewind = FINAL_REWIND.exec(tail.toString('latin1', 0, readSync(descriptor, tail, 0, TAIL_BYTES, start)));
        if (rewind) ftruncateSync(descriptor, start + rewind.index);
      } finally {
        closeSync(descriptor);
      }
    }
  }

  /** In the sandbox, the CLI's list of projects is not the user's. */
  private projectName(): string {
    const { env, worktree, confined } = this.context;
    if (confined) return projectNameOf(worktree);
    const { projects } = Projects.parse(JSON.parse(readFileSync(join(geminiHome(env), 'projects.json'), 'utf8')));
    return projects[realpathSync(worktree)] ?? '';
  }

  private files(): string[] {
    const chats = join(geminiHome(this.context.env), 'tmp', this.projectName(), 'chats');
    return readdirSync(chats)
      .filter((name) => name.endsWith(`-${this.sessionId.slice(0, 8)}.jsonl`))
      .map((name) => join(chats, name));
  }

  private *newLines(): Generator<string> {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (const file of this.offsets.size > 0 ? [...this.offsets.keys()] : this.files()) {
      const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
      try {
        for (let size = CHUNK_BYTES; size === CHUNK_BYTES; ) {
          const offset = this.offsets.get(file) ?? 0;
          size = readSync(descriptor, chunk, 0, CHUNK_BYTES, offset);
          const whole = chunk.subarray(0, size).lastIndexOf(NEWLINE) + 1;
          // A line longer than the chunk is passed over; a shorter one that is half written is left for next time.
          this.offsets.set(file, offset + (whole === 0 && size === CHUNK_BYTES ? size : whole));
          yield* chunk.toString('utf8', 0, whole).split('\n');
        }
      } finally {
        closeSync(descriptor);
      }
    }
  }
}
