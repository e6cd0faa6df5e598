import { clip, oneLine } from '@countersign/shared/wording';

/** The task's first line, without Markdown's heading marks. */
export function titleOf(task: string): string {
  const line = task
    .slice(0, 4000)
    .split('\n')
    .map((each) => oneLine(each).replace(/^#+\s*/, ''))
    .find(Boolean);
  return clip(line ?? 'Untitled task', 100);
}

export function branchName(prefix: string, title: string, runId: string): string {
  const words =
    title
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.join('-').slice(0, 40).replace(/-$/, '') || 'task';
  return `${prefix}${slug}-${runId.slice(0, 8)}`;
}

/** Whether the name has the form of a run's branch, under any prefix. */
export const isRunBranch = (name: string): boolean => /-[0-9a-f]{8}$/.test(name) || name.startsWith('countersign/');
