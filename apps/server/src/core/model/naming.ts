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

export function branchName(title: string, runId: string): string {
  const words =
    title
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words.join('-').slice(0, 40).replace(/-$/, '') || 'task';
  return `countersign/${slug}-${runId.slice(0, 8)}`;
}
