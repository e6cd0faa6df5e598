import { GIVING_UP, type Run } from '@countersign/shared';
import { runHeadline } from '@countersign/shared/wording';
import { CircleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionButton, useActions } from '../../domain/actions/buttons.tsx';
import { NoSandboxCard } from '../../domain/no-sandbox.tsx';
import { questionOf } from '../../domain/questions.ts';
import { Output } from '../../ui/output.tsx';
import { QuestionCard } from '../../ui/question-card.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { EVIDENCE } from './evidence.tsx';

export function DecisionCard({ run }: { run: Run }): ReactNode {
  const actions = useActions(run);
  const question = questionOf(run);
  if (!question) return null;
  if (run.noSandbox) {
    return (
      <NoSandboxCard problem={run.noSandbox}>
        {run.noSandbox.worker !== null && actions.includes('resume') && <ActionButton run={run} action="resume" />}
      </NoSandboxCard>
    );
  }
  const { lead, evidence } = question;
  // The first line of `detail` is a sentence. Any further lines are a program's output, such as git's.
  const [sentence = '', ...output] = ((run.evidence && lead) || run.detail || '').split('\n');
  const choices = [...run.waysOn, GIVING_UP].filter(({ action }) => actions.includes(action));
  return (
    <QuestionCard
      label="Your decision"
      icon={CircleAlert}
      title={runHeadline(run)}
      lead={<TextWithCode>{sentence}</TextWithCode>}
    >
      <div className="space-y-4 border-b p-4 empty:hidden">
        {output.length > 0 && <Output label="Details">{output.join('\n')}</Output>}
        {evidence.map((kind) => {
          const Evidence = EVIDENCE[kind];
          return <Evidence key={kind} run={run} />;
        })}
      </div>
      {choices.length === 0 ? (
        <p className="px-4 py-3 text-soft">Your token can only view. Someone with an operator's token must decide.</p>
      ) : (
        <ul className="grid gap-x-6 gap-y-3 bg-page p-4 lg:auto-cols-[minmax(0,20rem)] lg:grid-flow-col">
          {choices.map(({ action, purpose }, index) => (
            <li key={action} className="flex items-center gap-x-3 gap-y-1.5 lg:flex-col lg:items-start">
              <ActionButton
                run={run}
                action={action}
                variant={index === 0 ? 'primary' : 'plain'}
                className="max-lg:w-31"
              />
              <p className="text-soft text-xs">{purpose}</p>
            </li>
          ))}
        </ul>
      )}
    </QuestionCard>
  );
}
