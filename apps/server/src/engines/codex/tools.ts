import type { ToolUse } from '../stream/tools.ts';
import type { CodexItem } from './events.ts';

/** The tool calls in an item: none for a message, and one for each file of a patch. */
export function toolUsesIn(item: CodexItem): ToolUse[] {
  switch (item.type) {
    case 'commandExecution': {
      // Codex reads files through the shell, and says which commands do no more than that.
      const [action, ...others] = item.commandActions;
      if (!action || others.length > 0) return [{ name: 'shell', subject: item.command ?? '', effect: 'other' }];
      if (action.type === 'read' && action.path) return [{ name: 'read', subject: action.path, effect: 'read' }];
      return [{ name: 'shell', subject: action.command, effect: 'other' }];
    }
    case 'fileChange':
      return item.changes.map(({ path }) => ({ name: 'apply_patch', subject: path, effect: 'write' }));
    case 'webSearch':
      return [{ name: 'web_search', subject: item.query ?? '', effect: 'other' }];
    default:
      return item.tool ? [{ name: item.tool, subject: '', effect: 'other' }] : [];
  }
}
