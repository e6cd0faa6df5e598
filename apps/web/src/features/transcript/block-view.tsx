import { plural } from '@countersign/shared/wording';
import clsx from 'clsx';
import { ChevronRight, Info, RotateCcw, Wrench } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { timeOfDay } from '../../ui/clock.tsx';
import { Markdown } from '../../ui/text.tsx';
import { type EntrySlice, groupsOf, type TranscriptBlock } from './blocks.ts';
import { holdsMatch, partsOf, type SearchMatch } from './search.ts';

interface BlockViewProps {
  block: TranscriptBlock;
  /** The text that is searched for, and the current match. With no text, that is the line at which the step failed. */
  searchText: string;
  match: SearchMatch | undefined;
  /** The opened groups of tool calls, by their first key. The parent keeps them, as scrolling unmounts blocks. */
  openGroups: ReadonlySet<string>;
  onToggle(key: string): void;
}

/** A longer message is shown as written, one slice at a time. */
const MAX_MARKDOWN_CHARS = 20_000;

/** A search is of the text as written, so a message that holds a match is shown that way. */
function isShownAsMarkdown(slice: EntrySlice, searchText: string): boolean {
  const { kind, whole } = slice;
  return (
    kind === 'text' && !whole.startsWith('{') && whole.length <= MAX_MARKDOWN_CHARS && !holdsMatch(slice, searchText)
  );
}

export const BlockView = memo(function BlockView({
  block,
  searchText,
  match,
  openGroups,
  onToggle,
}: BlockViewProps): ReactNode {
  const show = (slice: EntrySlice): ReactNode => (
    <SliceText key={slice.key} slice={slice} searchText={searchText} match={match} />
  );
  return groupsOf(block).map((group) => {
    const [{ key, kind, at, start, whole }] = group;
    const continues = start > 0;
    if (kind === 'output')
      return (
        <div key={key} className="px-4 font-mono text-xs leading-5">
          {group.map(show)}
        </div>
      );
    const isMarkdown = isShownAsMarkdown(group[0], searchText);
    // Markdown cannot be cut, so the first slice stands for them all.
    if (isMarkdown && continues) return null;
    const isOpen = openGroups.has(key) || group.some((slice) => slice.entry === match?.entry);
    return (
      <div key={key} className={clsx('flex gap-3 px-4', !continues && 'pt-2')}>
        <span className="w-14 shrink-0 text-soft text-xs tabular-nums leading-5 max-sm:hidden">
          {!continues && timeOfDay(at)}
        </span>
        <div className="min-w-0 max-w-4xl grow">
          {isMarkdown && <Markdown>{whole}</Markdown>}
          {kind === 'text' && !isMarkdown && (
            <div className={clsx(/^(\{|```| {2})/.test(whole) && 'font-mono text-xs leading-5')}>{group.map(show)}</div>
          )}
          {kind === 'tool' && (
            <ToolCalls group={group} isOpen={isOpen} onToggle={() => onToggle(key)}>
              {group.map(show)}
            </ToolCalls>
          )}
          {(kind === 'retry' || kind === 'notice') && (
            <div className={clsx('flex gap-2', kind === 'retry' ? 'text-warn' : 'text-soft')}>
              {kind === 'retry' ? <RotateCcw className="mt-[3px]" /> : <Info className="mt-[3px]" />}
              {group.map(show)}
            </div>
          )}
        </div>
      </div>
    );
  });
});

interface ToolCallsProps {
  group: EntrySlice[];
  isOpen: boolean;
  onToggle(): void;
  children: ReactNode;
}

function ToolCalls({ group, isOpen, onToggle, children }: ToolCallsProps): ReactNode {
  if (group.length === 1)
    return (
      <div className="flex gap-2 font-mono text-soft text-xs leading-5">
        <Wrench className="mt-[3px]" />
        {children}
      </div>
    );
  return (
    <div className="text-soft text-xs leading-5">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={onToggle}
        className="flex max-w-full items-center gap-2 hover:text-ink"
      >
        <ChevronRight className={clsx(isOpen && 'rotate-90')} />
        <span className="shrink-0 font-medium">{plural(group.length, 'tool call')}</span>
        {!isOpen && <span className="truncate font-mono">{group.at(-1)?.text}</span>}
      </button>
      {isOpen && <div className="ml-1.5 border-l pl-4 font-mono">{children}</div>}
    </div>
  );
}

function SliceText({
  slice,
  searchText,
  match,
}: { slice: EntrySlice } & Pick<BlockViewProps, 'searchText' | 'match'>): ReactNode {
  const currentStart = slice.entry === match?.entry ? match.start : undefined;
  const isFailure = searchText === '' && currentStart === slice.start;
  const parts = isFailure ? [{ text: slice.text, matchStart: slice.start }] : partsOf(slice, searchText);
  return (
    <div className="min-h-5 min-w-0 whitespace-pre-wrap">
      {parts.map(({ text, matchStart }) =>
        matchStart === undefined ? (
          text
        ) : (
          <mark
            key={matchStart}
            data-current={matchStart === currentStart || undefined}
            className={clsx('scroll-my-16', isFailure ? 'bg-bad/15' : 'outline-accent data-current:outline-2')}
          >
            {text}
          </mark>
        ),
      )}
    </div>
  );
}
