import type { EngineName } from '@countersign/shared';
import { claude } from './claude/engine.ts';
import { codex } from './codex/engine.ts';
import { command } from './command/engine.ts';
import type { Engine } from './engine.ts';
import { gemini } from './gemini/engine.ts';
import { pi } from './pi/engine.ts';

export const ENGINES: Record<EngineName, Engine> = { claude, codex, gemini, pi, command };
