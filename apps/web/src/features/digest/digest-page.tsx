import type { Batch, Digest } from '@countersign/shared';
import { runsOf, spansRepositories, spentLimitSentence } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { Sunrise } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { MachineHolds } from '../../domain/machine-holds.tsx';
import { trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Kbd } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Select } from '../../ui/fields.tsx';
import { Page } from '../../ui/layout.tsx';
import { Empty, Loaded, Notice } from '../../ui/states.tsx';
import { AgentTrouble } from './agent-trouble.tsx';
import { Figures } from './figures.tsx';
import { LimitDialog } from './limit-dialog.tsx';
import { SpansRepositories } from './parts.tsx';
import { ProposedLessons } from './proposed-lessons.tsx';
import { Questions } from './questions.tsx';
import { QuietRuns } from './quiet-runs.tsx';
import { ReadyRuns } from './ready-runs.tsx';
import { useRunKeys } from './use-run-keys.ts';

const PERIODS = new Map([
  ['24h', 'The last 24 hours'],
  ['3d', 'The last 3 days'],
  ['7d', 'The last 7 days'],
]);

export function DigestPage(): ReactNode {
  const { batch, since } = useSearch({ from: '/digest' });
  const query = useQuery(trpc.digest.get.queryOptions(batch ? { batch } : { since }));
  const aside = (
    <div className="flex items-center gap-5">
      <p className="text-soft text-xs max-md:hidden">
        <Kbd>J</Kbd> <Kbd>K</Kbd> next or previous · <Kbd>D</Kbd> changes · <Kbd>M</Kbd> merge
      </p>
      <ScopePicker batch={batch} since={since} />
    </div>
  );
  return (
    <Page title="Digest" aside={aside} className="max-w-4xl">
      <Loaded query={query}>{(digest) => <Sections digest={digest} />}</Loaded>
    </Page>
  );
}

/** An option's value is the query string that it leads to. */
function ScopePicker({ batch, since = '24h' }: { batch?: string | undefined; since?: string | undefined }): ReactNode {
  const navigate = useNavigate();
  const recent = useQuery(trpc.batches.list.queryOptions()).data?.batches ?? [];
  const optionOf = (search: Record<string, string>): string => String(new URLSearchParams(search));
  const periods = [...new Set([...PERIODS.keys(), since])];
  const names = [...new Set([...recent.map(({ name }) => name), ...(batch ? [batch] : [])])];
  return (
    <Select
      aria-label="What the digest covers"
      value={optionOf(batch ? { batch } : { since })}
      options={[
        ...periods.map((each): [string, string] => [
          optionOf({ since: each }),
          PERIODS.get(each) ?? `The last ${each}`,
        ]),
        ...names.map((name): [string, string] => [optionOf({ batch: name }), `Batch ${name}`]),
      ]}
      onPick={(picked) => navigate({ to: '/digest', search: Object.fromEntries(new URLSearchParams(picked)) })}
      className="w-52"
    />
  );
}

function Sections({ digest }: { digest: Digest }): ReactNode {
  const [limiting, setLimiting] = useState<Batch | null>(null);
  const onLimit = useHasRole('operator') ? setLimiting : undefined;
  const runs = runsOf(digest);
  useRunKeys(runs);
  return (
    <SpansRepositories value={spansRepositories(digest)}>
      <MachineHolds />
      <Figures digest={digest} onLimit={onLimit} />
      {digest.spentBatches.map((batch) => (
        <Notice key={batch.name} tone="warn">
          <p>{spentLimitSentence(batch)}</p>
          {onLimit && (
            <Button small variant="primary" className="mt-1.5" onClick={() => onLimit(batch)}>
              Raise the limit
            </Button>
          )}
        </Notice>
      ))}
      {runs.length === 0 && (
        <div className="card">
          <Empty icon={Sunrise} title="Nothing to report">
            No run needs you, is ready or is at work, and none has ended in this time.
          </Empty>
        </div>
      )}
      <Questions questions={digest.needsYou} />
      <ReadyRuns digest={digest} />
      <QuietRuns part="takenBack" runs={digest.takenBack} />
      <QuietRuns part="landed" runs={digest.landed} />
      <QuietRuns part="atWork" runs={digest.atWork} />
      <QuietRuns part="ended" runs={digest.ended} />
      <AgentTrouble digest={digest} />
      <ProposedLessons digest={digest} />
      {limiting && <LimitDialog batch={limiting} onClose={() => setLimiting(null)} />}
    </SpansRepositories>
  );
}
