import type { AgentCall } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronUp, Download, ScrollText } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import type { DisplayedStep } from '../../domain/status/steps.ts';
import { trpc } from '../../live/client.ts';
import { Button } from '../../ui/button.tsx';
import { downloadText } from '../../ui/download.ts';
import { SearchInput } from '../../ui/fields.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { usePlace } from '../../ui/places.ts';
import { Empty, Loaded, Notice, QueryFailure, Skeleton } from '../../ui/states.tsx';
import { asPlainText } from './blocks.ts';
import { Log } from './log.tsx';
import { findFailure, search } from './search.ts';
import { useTranscript } from './use-transcript.ts';

interface StepPaneProps {
  runId: string;
  step: DisplayedStep;
  /** The reader has begun to search this step, or to scroll in it. */
  onRead(): void;
}

export function StepPane({ runId, step, onRead }: StepPaneProps): ReactNode {
  const isLive = step.endedAt === null;
  const { blocks, count, total, query } = useTranscript(runId, step.id, isLive);
  const [text, setText] = usePlace(`search/${runId}/${step.id}`, '');
  const [position, setPosition] = useState({ index: 0, moves: 0 });
  const searchText = useDeferredValue(text);
  const matches = useMemo(() => search(blocks, searchText), [blocks, searchText]);
  const match = useMemo(() => matches.matchAt(position.index), [matches, position.index]);
  const move = (by: number): void =>
    setPosition(({ index, moves }) => ({ index: (index + by + matches.count) % matches.count || 0, moves: moves + 1 }));
  const isPartial = total === null || count < total;
  const hasFailed = !isPartial && !step.call && step.style.tone === 'bad';
  const failure = useMemo(() => (hasFailed ? findFailure(blocks) : undefined), [blocks, hasFailed]);
  return (
    <>
      <div className="flex items-center gap-1 border-b p-2">
        <SearchInput
          placeholder="Search this step"
          value={text}
          onText={(typed) => {
            setText(() => typed);
            onRead();
            setPosition({ index: 0, moves: 0 });
          }}
          onKeyDown={({ key, shiftKey }) => key === 'Enter' && move(shiftKey ? -1 : 1)}
          className="w-64 min-w-0"
        />
        {searchText && (
          <>
            <span role="status" className="shrink-0 px-1 text-soft text-xs tabular-nums">
              {match ? `${position.index + 1} of ${matches.count}` : 'No match'}
            </span>
            <Button variant="ghost" small icon={ChevronUp} aria-label="Previous match" onClick={() => move(-1)} />
            <Button variant="ghost" small icon={ChevronDown} aria-label="Next match" onClick={() => move(1)} />
          </>
        )}
        <span className="ml-auto shrink-0 px-1 text-soft text-xs tabular-nums max-sm:hidden">
          {total !== null &&
            (isPartial ? `Loading ${Math.floor((count / total) * 100)}%` : plural(total, 'entry', 'entries'))}
        </span>
        <Button
          variant="ghost"
          icon={Download}
          aria-label="Download this transcript"
          disabled={isPartial || count === 0}
          onClick={() => downloadText(asPlainText(blocks), `${runId}-${step.id.replace(/\W+/g, '-')}.txt`)}
          className="max-sm:ml-auto"
        />
      </div>
      {step.call && <CallNotes runId={runId} call={step.call} />}
      {isPartial && <QueryFailure query={query} />}
      {count > 0 && (
        <Log
          blocks={blocks}
          isLive={isLive}
          searchText={searchText}
          match={searchText === '' ? failure : match}
          moves={position.moves}
          onScrollAway={onRead}
        />
      )}
      {count === 0 && (
        <div className="grow">
          {total === null ? (
            !query.failureReason && <Skeleton />
          ) : (
            <Empty icon={ScrollText} title={isLive ? 'Nothing said yet' : 'This step printed nothing'} />
          )}
        </div>
      )}
    </>
  );
}

function CallNotes({ runId, call }: { runId: string; call: AgentCall }): ReactNode {
  const { failure, repair, conversationReason } = call;
  return (
    <div className="max-h-1/2 shrink-0 overflow-y-auto border-b">
      <Disclosure
        className="px-3 py-2"
        summary={
          <>
            <span className="font-medium">Brief</span>
            <span className="truncate text-soft text-xs">{repair ? `Asked again: ${repair}` : conversationReason}</span>
          </>
        }
      >
        <Brief runId={runId} stepId={call.id} />
      </Disclosure>
      {failure && (
        <div className="space-y-2 px-3 pb-3">
          <Notice tone="bad">{failure.message}</Notice>
          {failure.stderrTail && failure.stderrTail.trim() !== failure.message && (
            <Output label="The end of its error output">{failure.stderrTail}</Output>
          )}
        </div>
      )}
    </div>
  );
}

function Brief({ runId, stepId }: { runId: string; stepId: string }): ReactNode {
  const query = useQuery(trpc.runs.brief.queryOptions({ id: runId, step: stepId }));
  return (
    <div className="px-3 pb-3">
      <Loaded query={query}>
        {({ brief }) => <Output label="Brief">{brief ?? 'No brief was kept for this step.'}</Output>}
      </Loaded>
    </div>
  );
}
