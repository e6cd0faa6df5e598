import type { Lens, PlanTask, Reproduce, Severity, SubmitRequest } from '@countersign/shared';

/** Replaces `was` with `now`; without `was`, adds `now` to the end of the file, making it if need be. */
export interface Edit {
  edit: string;
  was?: string;
  now: string;
}

/** One turn of a scripted agent: some text to say, a file to read, a test to run, or an edit. */
export type ScriptedTurn = string | { read: string } | { test: string } | Edit;

export interface ScriptedFinding {
  severity: Severity;
  text: string;
  file: string;
  /** Text on the line that the finding is about. */
  at: string;
  remedy: string;
  criterion?: string;
  reproduce?: Reproduce;
}

/** One version of a story's work: the turns that a writer takes to produce it, and what reviewers then say of it. */
export interface ScriptedDraft {
  turns: ScriptedTurn[];
  summary: string;
  /** The planned task or checklist step that it belongs to. */
  task?: string;
  /** What the writer says to each finding on the draft before. */
  replies?: { action: 'fixed' | 'disputed'; note: string }[];
  concerns?: string[];
  lessons?: { text: string }[];
  /** Without one, every lens approves. */
  objection?: { lens: Lens; summary: string; findings: ScriptedFinding[] };
  ruling?: { verdict: 'cleared' | 'rejected'; reasons: string };
}

/**
 * The script for one run of the demo. The agents keep no state: they tell from the worktree which draft they are at.
 */
export interface Story {
  request: Omit<SubmitRequest, 'repo'> & { title: string };
  drafts: ScriptedDraft[];
  approval: string;
  /** What reviewers say when they are asked whether the task called for the changes to old tests. */
  changedTests?: { calledFor: boolean; why: string };
  /** If set, the writer asks this question instead of writing the first draft. */
  question?: string;
  /** The reason with which the demo's operator waives the findings, once review reaches its ceiling. */
  waiver?: string;
  /** This agent is out of quota when asked to write. */
  outOfQuota?: string;
  /** A writer's time for one turn, where it should be slow enough to watch. */
  turnMs?: number;
  planning?: { spec: string; overview: string; tasks: PlanTask[] };
}

export const isEdit = (turn: ScriptedTurn): turn is Edit => typeof turn !== 'string' && 'edit' in turn;

/** A new test file for some of one module's exports. */
export const testFile = (module: string, names: string, body: string): string =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { ${names} } from '../src/${module}.js';\n${body}`;
