// Codex keeps the conversations of all projects in one folder, by date. A confined call sees only a folder of its
// worktree there. That lies within the user's own, where `codex resume` finds a conversation by its id.
import { existsSync, linkSync, mkdirSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { CallContext, ConversationFolder } from '../engine.ts';
import { nameOfWorktree } from '../launch.ts';

export const OWN_CONVERSATIONS = 'sessions/countersign';

/** Follows no link, as agents write in these folders. */
function findConversation(folder: string, id: string): string | undefined {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isFile() && /^rollout-[\dT-]{19}-(.+)\.jsonl(\.zst)?$/.exec(entry.name)?.[1] === id) return path;
    const found = entry.isDirectory() && findConversation(path, id);
    if (found) return found;
  }
  return undefined;
}

/** A conversation may have begun in another clean checkout, or outside the sandbox. It is then linked into this one's. */
export function conversationFolder(codexHome: string, { worktree, work: { resume } }: CallContext): ConversationFolder {
  const sessions = join(codexHome, 'sessions');
  const own = join(codexHome, OWN_CONVERSATIONS, nameOfWorktree(worktree));
  mkdirSync(own, { recursive: true, mode: 0o700 });
  const elsewhere = resume && !findConversation(own, resume.id) && findConversation(sessions, resume.id);
  if (elsewhere && !existsSync(join(own, basename(elsewhere)))) linkSync(elsewhere, join(own, basename(elsewhere)));
  return { path: own, seenAt: sessions };
}
