import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { nameOfWorktree } from '../engines/launch.ts';
import { Home } from '../home.ts';
import { withTemporaryFolder } from '../workspace/files/folders.ts';
import { keepConversations, removeOldConversations } from './old-conversations.ts';

test('only old conversations of worktrees that are gone, and in which no person went on, are removed', () =>
  withTemporaryFolder('test', async (HOME) => {
    onTestFinished(() => void vi.useRealTimers());
    const home = new Home(join(HOME, 'state'));
    mkdirSync(home.worktree('live'), { recursive: true });
    const [live, gone, resumed] = ['live', 'gone', 'resumed'].map((id) => nameOfWorktree(home.worktree(id)));
    const folders = ['.codex/sessions/countersign', '.local/share/opencode/countersign'].map((each) =>
      join(HOME, each),
    );
    for (const folder of folders)
      for (const name of [live, gone, resumed, 'mine']) mkdirSync(join(folder, name), { recursive: true });
    keepConversations(home.worktree('resumed'), { HOME }, []);
    const leftAfter = async (days: number, isDue: boolean) => {
      vi.setSystemTime(vi.getRealSystemTime() + days * 86_400_000);
      await removeOldConversations(home, { HOME }, [], () => isDue);
      return folders.flatMap((folder) => readdirSync(folder));
    };
    expect(await leftAfter(1, true)).toHaveLength(10);
    expect(await leftAfter(100, false)).toHaveLength(10);
    const kept = [live, resumed, `${resumed}.keep`, 'mine'];
    expect((await leftAfter(100, true)).sort()).toEqual([...kept, ...kept].sort());
  }));
