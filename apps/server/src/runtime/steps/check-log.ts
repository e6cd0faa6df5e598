import { readTranscript } from '../../execution/step-files.ts';
import type { Home } from '../../home.ts';

const PAGE_ENTRIES = 5000;

/** All that a step's transcript holds from the first try of a command on, if it holds that command. */
export async function readCheckLog(
  home: Home,
  runId: string,
  { stepId, command }: { stepId: string; command: string },
): Promise<string | undefined> {
  const lines: string[] = [];
  for (let offset = 0; ; ) {
    const { entries } = await readTranscript(home, { runId, stepId }, offset, PAGE_ENTRIES);
    if (entries.length === 0) return lines.length > 0 ? `${lines.join('\n')}\n` : undefined;
    for (const { kind, text } of entries) {
      if (lines.length > 0 || (kind === 'notice' && text === `$ ${command}`)) lines.push(text);
    }
    offset += entries.length;
  }
}
