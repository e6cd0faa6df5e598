import { baseOf, isBeingWritten, type Run, WORKTREE } from '@countersign/shared';
import { plural, shortHash } from '@countersign/shared/wording';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { ArrowRight, FileDiff, PencilLine } from 'lucide-react';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { beginAction } from '../../domain/actions/begin.ts';
import { useActions } from '../../domain/actions/buttons.tsx';
import { type CommentPlace, useCommentPlaces } from '../../domain/comments/boxes.ts';
import { useDraftComments } from '../../domain/comments/drafts.ts';
import { RUN_ROUTE } from '../../domain/run-route.ts';
import { located, useFindingSources } from '../../domain/status/finding-source.tsx';
import { callLabel } from '../../domain/status/steps.ts';
import { Button } from '../../ui/button.tsx';
import { Segmented } from '../../ui/choices.tsx';
import { Select } from '../../ui/fields.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { useMedia } from '../../ui/media.ts';
import { createSavedStore } from '../../ui/saved-store.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { beginComment, CommentEditor } from './comment-editor.tsx';
import { FileCounts, FileTree } from './file-tree.tsx';
import { type CommentLocation, findingsAt, withFilesOf } from './notes.ts';
import { type ChangedFile, revealHidden, useDiff } from './use-diff.ts';
import { Viewer } from './viewer.tsx';

const LAYOUTS = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
] as const;

const savedLayout = createSavedStore<'unified' | 'split'>('diff-layout', 'unified');

function commitsOf(run: Run, base: string): [string, string][] {
  const made = run.heads.map(({ head }): [string, string] => {
    const call = run.steps.findLast(({ committed }) => committed === head);
    return [head, `${shortHash(head)}${call ? ` ${callLabel(call)}` : ''}${head === run.head ? ' (head)' : ''}`];
  });
  return [...new Map([...made.toReversed(), [base, `${shortHash(base)} Base`]])];
}

export default function ChangesTab({ run }: { run: Run }): ReactNode {
  const search = useSearch({ from: RUN_ROUTE });
  const navigate = useNavigate();
  const latest = isBeingWritten(run) ? WORKTREE : run.head;
  const boxes = useCommentPlaces(run.id);
  // While a comment is being written, the diff under it stays as it is.
  const [begun, setBegun] = useState<{ id: string; to: string } | null>(null);
  const followed = begun && boxes.some(({ id }) => id === begun.id) ? begun.to : latest;
  const to = search.to ?? followed;
  const base = baseOf(run, to);
  const from = search.from ?? base;
  const comment = useCallback(
    (location: CommentLocation) =>
      setBegun({
        to,
        id: beginComment(run.id, { ...location, head: location.side === 'additions' ? to : from }),
      }),
    [run.id, from, to],
  );
  const query = useDiff(run.id, from, to);
  const compare = (range: { from?: string; to?: string }): void =>
    void navigate({ to: '.', search: { ...search, ...range }, resetScroll: false });
  return (
    <div className="card flex h-[calc(100dvh-10rem)] min-h-96 flex-col overflow-clip md:h-[calc(100dvh-8.5rem)]">
      <div className="flex flex-wrap items-center gap-2 border-b p-2">
        <div className="flex items-center gap-1.5 max-sm:w-full">
          <Select
            aria-label="Compare from"
            value={from}
            options={commitsOf(run, base)}
            onPick={(head) => compare({ from: head === base ? undefined : head })}
            className="flex-1 sm:w-48 sm:flex-none"
          />
          <ArrowRight className="text-soft" />
          <Select
            aria-label="Compare to"
            value={to}
            options={[[WORKTREE, 'Work in progress'], ...commitsOf(run, run.base)]}
            onPick={(head) => compare({ to: head === latest && followed === latest ? undefined : head })}
            className="flex-1 sm:w-52 sm:flex-none"
          />
        </div>
        <Summary files={query.data} />
        <Segmented
          label="Layout"
          value={useStore(savedLayout).value}
          options={LAYOUTS}
          onPick={(value) => savedLayout.setState({ value })}
          className="max-md:hidden"
        />
        <ReviseButton run={run} />
      </div>
      {!search.to && to !== latest && (
        <p role="status" className="border-b px-3 py-1.5 text-warn">
          The run has moved on. This diff stays until you finish your comment.
        </p>
      )}
      {query.data?.length === 0 && <StrayBoxes boxes={boxes} files={query.data} />}
      <Loaded query={query}>
        {(files) =>
          files.length === 0 ? (
            <Empty icon={FileDiff} title="No changes">
              {whyEmpty(run, to)}
            </Empty>
          ) : (
            <Files key={`${from} ${to}`} run={run} files={files} from={from} to={to} onComment={comment} />
          )
        }
      </Loaded>
    </div>
  );
}

function whyEmpty(run: Run, to: string): string {
  if (to === WORKTREE) return isBeingWritten(run) ? 'No file has changed yet.' : 'The worktree holds the same files.';
  return run.head === run.base ? 'Nothing has been committed yet.' : 'These two commits hold the same files.';
}

/** Unfinished comments on files that this diff does not hold. */
function StrayBoxes({ boxes, files }: { boxes: CommentPlace[]; files: ChangedFile[] }): ReactNode {
  const strays = boxes.filter(({ file }) => !files.some(({ path }) => path === file));
  if (strays.length === 0) return null;
  return (
    <Scroller label="Unfinished comments" className="max-h-1/2 shrink-0 space-y-3 border-b p-3 -outline-offset-2">
      {strays.map(({ id }) => (
        <CommentEditor key={id} id={id} isAway />
      ))}
    </Scroller>
  );
}

function Summary({ files }: { files: ChangedFile[] | undefined }): ReactNode {
  const total = (key: 'additions' | 'deletions'): number => files?.reduce((sum, file) => sum + file[key], 0) ?? 0;
  return (
    <span className="mr-auto flex items-center gap-1 px-1 text-soft">
      {files && plural(files.length, 'file')}
      <FileCounts additions={total('additions')} deletions={total('deletions')} />
    </span>
  );
}

function ReviseButton({ run }: { run: Run }): ReactNode {
  const { length } = useDraftComments(run.id);
  if (!useActions(run).includes('revise')) return null;
  if (length === 0) return <span className="px-1 text-soft text-xs">Pick a line number to comment</span>;
  return (
    <Button variant="primary" icon={PencilLine} onClick={() => beginAction('revise', [run])}>
      Revise with {plural(length, 'comment')}
    </Button>
  );
}

interface FilesProps {
  run: Run;
  files: ChangedFile[];
  from: string;
  to: string;
  onComment(location: CommentLocation): void;
}

function Files({ run, files: changed, from, to, onComment }: FilesProps): ReactNode {
  const search = useSearch({ from: RUN_ROUTE });
  const navigate = useNavigate();
  const isWide = useMedia('(min-width: 48rem)');
  const layout = useStore(savedLayout).value;
  // A comment names a line of a commit.
  const mayRevise = useActions(run).includes('revise') && to !== WORKTREE;
  const comments = useDraftComments(run.id);
  const boxes = useCommentPlaces(run.id);
  const [picks, setPicks] = useState(0);
  const line = Number(search.line) || undefined;
  const target = useMemo(() => ({ file: search.file, line, picks }), [search.file, line, picks]);
  const sources = useFindingSources(run.id);
  const findings = useMemo(
    () => findingsAt(run.findings, to).map((finding) => located(finding, sources)),
    [run.findings, to, sources],
  );
  const files = useMemo(() => withFilesOf(findings, changed), [findings, changed]);
  const unnoticed = useMemo(() => (run.proof?.head === to ? run.proof.unnoticed : []), [run.proof, to]);
  const annotations = useMemo(
    () => ({ from, to, findings, unnoticed, comments, boxes }),
    [from, to, findings, unnoticed, comments, boxes],
  );
  function pick(file: string): void {
    setPicks(picks + 1);
    void navigate({ to: '.', search: { ...search, file, line: undefined }, replace: true, resetScroll: false });
  }
  return (
    <>
      <StrayBoxes boxes={boxes} files={files} />
      <div className="flex min-h-0 grow max-md:flex-col">
        {!isWide && files.length > 1 && (
          <Select
            aria-label="Go to a file"
            value={search.file ?? ''}
            options={[['', 'Go to a file'], ...files.map(({ path }) => [path, revealHidden(path)] as const)]}
            onPick={pick}
            className="m-2 shrink-0"
          />
        )}
        {isWide && (
          <FileTree
            files={files}
            current={search.file}
            notePaths={[...findings, ...unnoticed, ...comments].map(({ file }) => file)}
            onPick={pick}
          />
        )}
        <Viewer
          runId={run.id}
          files={files}
          annotations={annotations}
          layout={isWide ? layout : 'unified'}
          target={target}
          onEdit={mayRevise ? onComment : undefined}
        />
      </div>
    </>
  );
}
