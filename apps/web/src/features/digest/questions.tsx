import type { Action, DigestQuestion } from '@countersign/shared';
import { ACTION_LABELS, groupQuestions, runHeadline } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { ACTION_ICONS, beginAction } from '../../domain/actions/begin.ts';
import { ActionButton, MoreActions, useActions } from '../../domain/actions/buttons.tsx';
import { Button } from '../../ui/button.tsx';
import { MarkdownExcerpt } from '../../ui/text.tsx';
import { Part, RunLine } from './parts.tsx';
import { Flags } from './ready-runs.tsx';

/** The ways on that can answer for several runs at once. */
const SHARED_ANSWERS: Action[] = ['resume', 'extend', 'reconfigure'];

/** No action on the run helps then, and the page begins with the cure. */
const lacksSandbox = ({ noSandbox }: DigestQuestion): boolean => noSandbox?.worker === null;

export function Questions({ questions }: { questions: DigestQuestion[] }): ReactNode {
  return (
    <Part name="needsYou" count={questions.length}>
      {groupQuestions(questions).map((group) => (
        <li key={group[0].id} className="space-y-1">
          {group.length > 1 ? (
            <SameQuestion group={group} />
          ) : (
            <>
              <AskingRun run={group[0]} isAlone />
              <Question run={group[0]} />
              {group[0].reason === 'approval_required' && <Flags run={group[0]} />}
            </>
          )}
        </li>
      ))}
    </Part>
  );
}

function SameQuestion({ group }: { group: [DigestQuestion, ...DigestQuestion[]] }): ReactNode {
  const [best, next] = useActions(group[0]);
  const answers = lacksSandbox(group[0]) ? [] : SHARED_ANSWERS.filter((action) => action === best || action === next);
  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        <p className="mr-auto font-medium">
          {group.length} runs: {runHeadline(group[0])}
        </p>
        {answers.map((action) => (
          <Button
            key={action}
            small
            variant={action === best ? 'primary' : 'plain'}
            icon={ACTION_ICONS[action]}
            onClick={() => beginAction(action, group)}
          >
            {ACTION_LABELS[action]} all {group.length}
          </Button>
        ))}
      </div>
      <Question run={group[0]} />
      <div className="space-y-1 pt-1 pl-3">
        {group.map((run) => (
          <AskingRun key={run.id} run={run} />
        ))}
      </div>
    </>
  );
}

function AskingRun({ run, isAlone }: { run: DigestQuestion; isAlone?: boolean }): ReactNode {
  const [best, ...others] = useActions(run);
  return (
    <RunLine run={run}>
      {best && !lacksSandbox(run) && (
        <ActionButton run={run} action={best} small variant={isAlone ? 'primary' : 'plain'} />
      )}
      <MoreActions run={run} actions={others} small />
    </RunLine>
  );
}

function Question({ run }: { run: DigestQuestion }): ReactNode {
  if (lacksSandbox(run)) return <p>Work goes on by itself once the sandbox is mended or turned off.</p>;
  return (
    <>
      <p className="wrap-anywhere line-clamp-8 whitespace-pre-line">
        <MarkdownExcerpt>{run.detail ?? runHeadline(run)}</MarkdownExcerpt>
      </p>
      {run.evidence.length > 0 && (
        <p className="wrap-anywhere whitespace-pre-line border-edge border-l-2 pl-3 text-soft text-xs leading-5">
          {run.evidence.join('\n')}
        </p>
      )}
    </>
  );
}
