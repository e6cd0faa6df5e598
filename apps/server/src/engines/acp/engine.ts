import { Meter } from '../accounting/meter.ts';
import type { Engine } from '../engine.ts';
import { isReader, isReaderWithShell, launchOf } from '../launch.ts';
import { UNKNOWN_PROGRAM } from '../unknown-program.ts';

/** Any program that speaks the Agent Client Protocol. The registry knows more of some. */
export const acp: Engine = {
  ...UNKNOWN_PROGRAM,
  async open(context, host) {
    // Loaded here, so that only a call which needs the SDK pays for building its schemas.
    const { AcpCall } = await import('./call.ts');
    // An agent need not ask before it writes.
    const readOnly = isReader(context) && !isReaderWithShell(context);
    return new AcpCall(context, host, await Meter.open(context, host), { ...launchOf(context, []), readOnly });
  },
};

/**
 * The settings and instructions that agents are known to load from a repository. The protocol has no switch for them,
 * so all are renamed while a program that is not known reads.
 */
export const LOADED_BY_ANY_AGENT =
  /^(\.(agents|amp|augment|claude|codex|cursor|factory|gemini|goose|junie|kilo|kilocode|kimi|kiro|opencode|qwen|vibe)|\.(mcp\.json|env|cursorrules|goosehints)|(opencode|kilo)\.jsonc?|\.github\/(copilot|copilot-instructions\.md|instructions|agents|hooks|skills|mcp\.json))$|(^|\/)(AGENTS?|CLAUDE|GEMINI|QWEN)(\.\w+)?\.md$/;
