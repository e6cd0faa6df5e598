import type { CodeViewDiffItem, FileDiffMetadata } from '@pierre/diffs';
import {
  CodeView,
  type CodeViewHandle,
  type CodeViewReactOptions,
  WorkerPoolContextProvider,
} from '@pierre/diffs/react';
import HighlightWorker from '@pierre/diffs/worker/worker.js?worker';
import { MessageSquarePlus } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { Button } from '../../ui/button.tsx';
import { handlesItsOwnKeys } from '../../ui/keys.ts';
import { useIsDark } from '../../ui/theme.ts';
import { FileCounts, FileStatusIcon } from './file-tree.tsx';
import { NoteView } from './note-view.tsx';
import { type Annotations, type CommentLocation, type DiffNote, isShown, notesOn } from './notes.ts';
import { type ChangedFile, revealHidden } from './use-diff.ts';

// The viewer's own themes have too little contrast on tinted lines.
const HIGHLIGHTING = {
  theme: { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' },
  preferredHighlighter: 'shiki-js',
} as const;
const POOL = { workerFactory: () => new HighlightWorker(), poolSize: 1 };
const HEADER_PX = 36;

const VIEWER_CSS = `
  :host {
    --diffs-font-family: var(--font-mono);
    --diffs-header-font-family: var(--font-sans);
    --diffs-font-size: 12px;
    --diffs-line-height: 20px;
    --diffs-font-features: "calt" 0;
    --diffs-light-bg: var(--color-card) !important;
    --diffs-dark-bg: var(--color-card) !important;
    --diffs-addition-color-override: #2ebd5e;
    --diffs-deletion-color-override: #f2555a;
    --diffs-fg-number-override: var(--color-soft);
    --diffs-fg-number-addition-override: var(--color-good);
    --diffs-fg-number-deletion-override: var(--color-bad);
  }
  [data-column-number][data-hovered] {
    background-color: var(--color-solid) !important;
    color: white !important;
  }`;

interface ViewerProps {
  runId: string;
  files: ChangedFile[];
  annotations: Annotations;
  layout: 'unified' | 'split';
  /** The place to scroll to. A new object scrolls again. */
  target: { file?: string; line?: number };
  /** Absent when the run takes no revision. */
  onEdit?(location: CommentLocation): void;
}

function withoutLines({ path }: ChangedFile): FileDiffMetadata {
  const nothing = { hunks: [], deletionLines: [], additionLines: [], splitLineCount: 0, unifiedLineCount: 0 };
  return {
    name: path,
    type: 'change',
    isPartial: true,
    deletionCharacterCount: 0,
    additionCharacterCount: 0,
    ...nothing,
  };
}

/** The viewer redraws an item only when its version changes, so an item is reused until it or its notes change. */
function useItems(files: ChangedFile[], annotations: Annotations): CodeViewDiffItem<DiffNote>[] {
  const known = useRef(new Map<string, CodeViewDiffItem<DiffNote>>());
  return useMemo(
    () =>
      files.map((file) => {
        const notes = notesOn(file, annotations);
        const before = known.current.get(file.path);
        const isSameFile = file.parsed ? before?.fileDiff === file.parsed : before?.fileDiff.hunks.length === 0;
        if (before && isSameFile && JSON.stringify(before.annotations) === JSON.stringify(notes)) return before;
        const fileDiff = file.parsed ?? withoutLines(file);
        const item: CodeViewDiffItem<DiffNote> = {
          id: file.path,
          type: 'diff',
          fileDiff,
          annotations: notes,
          version: (before?.version ?? 0) + 1,
        };
        known.current.set(file.path, item);
        return item;
      }),
    [files, annotations],
  );
}

function useOptions(
  layout: ViewerProps['layout'],
  onEdit: ViewerProps['onEdit'],
): CodeViewReactOptions<DiffNote, undefined> {
  const isDark = useIsDark();
  return useMemo(
    () => ({
      ...HIGHLIGHTING,
      themeType: isDark ? 'dark' : 'light',
      diffStyle: layout,
      diffIndicators: 'classic',
      hunkSeparators: 'line-info-basic',
      overflow: 'wrap',
      stickyHeaders: true,
      layout: { paddingTop: 0, paddingBottom: 0, gap: 0 },
      itemMetrics: { diffHeaderHeight: HEADER_PX },
      unsafeCSS: VIEWER_CSS,
      lineHoverHighlight: onEdit ? 'both' : 'disabled',
      onLineNumberClick: (line, { item }) =>
        'annotationSide' in line && onEdit?.({ file: item.id, line: line.lineNumber, side: line.annotationSide }),
    }),
    [isDark, layout, onEdit],
  );
}

function makeFocusable(scroller: HTMLDivElement | null): void {
  for (const [name, value] of Object.entries({ tabindex: '0', role: 'group', 'aria-label': 'Diff' }))
    scroller?.setAttribute(name, value);
  // Whoever came for the diff can scroll it with the next key, unless they are busy with a field or a dialog.
  if (location.hash === '#tabs' && !handlesItsOwnKeys(document.activeElement)) scroller?.focus({ preventScroll: true });
}

export function Viewer({ runId, files, annotations, layout, target, onEdit }: ViewerProps): ReactNode {
  const view = useRef<CodeViewHandle<DiffNote, undefined>>(null);
  const items = useItems(files, annotations);
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const targetFile = byPath.get(target.file ?? '');
  const hasTarget = targetFile !== undefined;
  const hasLine =
    targetFile !== undefined && target.line !== undefined && isShown(targetFile, target.line, 'additions');
  useEffect(() => {
    const { file: id, line } = target;
    if (!id || !hasTarget) return;
    view.current?.scrollTo(
      line && hasLine
        ? { type: 'line', id, lineNumber: line, side: 'additions', align: 'center' }
        : { type: 'item', id, align: 'start' },
    );
  }, [target, hasTarget, hasLine]);
  function commentOnFile(location: CommentLocation): void {
    // The header sticks while its file scrolls, but the box opens at the file's top.
    view.current?.scrollTo({ type: 'item', id: location.file, align: 'start' });
    onEdit?.(location);
  }
  return (
    <WorkerPoolContextProvider poolOptions={POOL} highlighterOptions={HIGHLIGHTING}>
      <CodeView
        ref={view}
        containerRef={makeFocusable}
        className="min-h-0 min-w-0 grow overflow-auto border border-transparent outline-none focus-visible:border-accent"
        items={items}
        options={useOptions(layout, onEdit)}
        renderCustomHeader={({ id }) => <FileHeader file={byPath.get(id)} onEdit={onEdit && commentOnFile} />}
        renderAnnotation={(...[{ metadata }]) => <NoteView note={metadata} runId={runId} to={annotations.to} />}
      />
    </WorkerPoolContextProvider>
  );
}

function FileHeader({ file, onEdit }: { file: ChangedFile | undefined } & Pick<ViewerProps, 'onEdit'>): ReactNode {
  if (!file) return null;
  return (
    <div
      className="flex items-center gap-2 bg-inset pr-1.5 pl-3 font-sans text-ink text-sm shadow-[0_-1px_var(--color-line),inset_0_-1px_var(--color-line)]"
      style={{ height: HEADER_PX }}
    >
      <FileStatusIcon file={file} />
      <span className="mr-auto truncate font-medium" title={file.path}>
        {file.oldPath && file.status === 'renamed' && (
          <span className="font-normal text-soft">{revealHidden(file.oldPath)} → </span>
        )}
        {revealHidden(file.path)}
      </span>
      <FileCounts {...file} />
      {onEdit && (
        <Button
          variant="ghost"
          small
          icon={MessageSquarePlus}
          aria-label={`Comment on ${file.path}`}
          onClick={() => onEdit({ file: file.path, side: 'additions' })}
        />
      )}
    </div>
  );
}
