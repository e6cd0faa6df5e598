import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Agent, EngineName } from '@countersign/shared';
import { onTestFinished } from 'vitest';
import type { AgentWork } from '../../core/model/jobs.ts';
import type { CallContext, CallHost, EngineCall } from '../engine.ts';
import { commandOf, engineOf } from '../registry.ts';
import { workFor } from './work.ts';

export interface CallOptions {
  agent?: Partial<Agent>;
  work?: Partial<AgentWork>;
  env?: Record<string, string>;
  worktree?: string;
}

export function contextFor(
  engine: EngineName,
  { agent, work, env, worktree = '/repo' }: CallOptions = {},
): CallContext {
  const scratch = mkdtempSync(join(tmpdir(), 'engine-'));
  onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));
  return {
    runId: 'run-1',
    work: workFor({ name: 'junior', engine, family: 'acme', account: engine, ...agent }, work),
    command: commandOf({ engine, ...agent }),
    worktree,
    scratch,
    confined: false,
    env: { HOME: scratch, TZ: 'UTC', ...env },
  };
}

/** A started call with no process behind it: the test plays the CLI and the runner. */
export class TestCall implements CallHost {
  call!: EngineCall;
  stdin = '';
  inputEnded = false;
  settlement: 'soon' | 'now' | null = null;
  /** All that had been sent when the CLI's edits were undone. */
  sentBeforeUndo: string | undefined;
  readonly transcript: string[] = [];
  readonly refusedMessages: string[] = [];

  static async start(engine: EngineName, options?: CallOptions): Promise<TestCall> {
    const host = new TestCall();
    const context = contextFor(engine, options);
    host.call = await engineOf(context.work.agent).open(context, host);
    host.call.start();
    await host.call.caughtUp();
    return host;
  }

  /** The JSON lines that the CLI was sent. */
  get sent(): Record<string, unknown>[] {
    return this.stdin.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  prints(...lines: (object | string)[]): this {
    for (const line of lines) this.call.line(typeof line === 'string' ? line : JSON.stringify(line));
    return this;
  }

  exits(code: number | null = 0, stderrTail = ''): ReturnType<EngineCall['conclude']> {
    return this.call.conclude({ code, stderrTail });
  }

  write(text: string): void {
    if (this.inputEnded) throw new Error(`Written after the input was closed: ${text}`);
    this.stdin += text;
  }

  endInput(): void {
    this.inputEnded = true;
  }

  addToTranscript(kind: string, text: string): void {
    this.transcript.push(`${kind}: ${text}`);
  }

  undoStartUpEdits(): void {
    this.sentBeforeUndo = this.stdin;
  }

  usageChanged(): void {
    this.call.telemetry();
  }

  messageRefused(message: string): void {
    this.refusedMessages.push(message);
  }

  settled(how?: 'now'): void {
    this.settlement = how ?? 'soon';
  }
}
