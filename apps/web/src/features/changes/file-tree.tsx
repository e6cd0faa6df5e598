import { plural } from '@countersign/shared/wording';
import { useVirtualizer } from '@tanstack/react-virtual';
import { File, FileMinus, FilePen, FilePlus, FileSymlink, Folder, MessageSquare } from 'lucide-react';
import { type ReactNode, useMemo, useRef } from 'react';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { type ChangedFile, revealHidden } from './use-diff.ts';

const ROW_PX = 28;

const FILE_STYLES: Record<ChangedFile['status'], StatusStyle & { label: string }> = {
  added: { tone: 'good', icon: FilePlus, label: 'Added' },
  modified: { tone: 'neutral', icon: FilePen, label: 'Modified' },
  deleted: { tone: 'bad', icon: FileMinus, label: 'Deleted' },
  renamed: { tone: 'neutral', icon: FileSymlink, label: 'Renamed' },
  unchanged: { tone: 'neutral', icon: File, label: 'Unchanged' },
};

export function FileStatusIcon({ file }: { file: ChangedFile }): ReactNode {
  return <StatusIcon {...FILE_STYLES[file.status]} />;
}

export function FileCounts({ additions, deletions }: Pick<ChangedFile, 'additions' | 'deletions'>): ReactNode {
  return (
    <span className="flex shrink-0 gap-1.5 px-1 text-xs tabular-nums">
      {additions > 0 && <span className="text-good">+{additions.toLocaleString('en-US')}</span>}
      {deletions > 0 && <span className="text-bad">−{deletions.toLocaleString('en-US')}</span>}
    </span>
  );
}

type Row = { folder: string } | { file: ChangedFile; name: string; isNested: boolean };

/** Each folder by its whole path, with its own files under it. */
function rowsOf(files: ChangedFile[]): Row[] {
  const folders = new Map<string, Row[]>();
  for (const file of files) {
    const cut = file.path.lastIndexOf('/');
    const folder = file.path.slice(0, Math.max(0, cut));
    const rows = folders.get(folder) ?? (folder ? [{ folder }] : []);
    rows.push({ file, name: file.path.slice(cut + 1), isNested: folder !== '' });
    folders.set(folder, rows);
  }
  return [...folders.values()].flat();
}

interface FileTreeProps {
  files: ChangedFile[];
  current: string | undefined;
  /** The path of each finding, unnoticed hunk and comment. */
  notePaths: (string | null)[];
  onPick(path: string): void;
}

export function FileTree({ files, current, notePaths, onPick }: FileTreeProps): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const rows = useMemo(() => rowsOf(files), [files]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 4,
    useFlushSync: false,
  });
  return (
    <nav ref={scroller} aria-label="Changed files" className="w-64 shrink-0 overflow-y-auto border-r p-1.5">
      <div className="relative" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          if ('folder' in row)
            return (
              <div
                key={index}
                title={row.folder}
                className="absolute inset-x-0 flex h-7 items-center gap-2 px-2 text-soft"
                style={{ top: start }}
              >
                <Folder />
                <span className="truncate">{revealHidden(row.folder)}</span>
              </div>
            );
          const notes = notePaths.filter((path) => path === row.file.path).length;
          return (
            <button
              key={index}
              type="button"
              aria-current={row.file.path === current || undefined}
              onClick={() => onPick(row.file.path)}
              className="absolute inset-x-0 flex h-7 items-center gap-2 rounded-md pr-1 text-left -outline-offset-2 hover:bg-page aria-[current]:bg-inset"
              style={{ top: start, paddingLeft: row.isNested ? 22 : 8 }}
            >
              <FileStatusIcon file={row.file} />
              <span className="mr-auto truncate">{revealHidden(row.name)}</span>
              {notes > 0 && <StatusIcon tone="warn" icon={MessageSquare} label={plural(notes, 'note')} />}
              <FileCounts {...row.file} />
            </button>
          );
        })}
      </div>
    </nav>
  );
}
