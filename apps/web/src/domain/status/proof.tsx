import type { Flag, Proof, Run } from '@countersign/shared';
import { describeProof, type ProofStatement } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { toRun } from '../run-route.ts';
import { GOOD, SKIPPED, WARNING } from './styles.ts';

const MAX_LINKS = 12;

const STYLES: Record<ProofStatement['bearing'], StatusStyle> = { for: GOOD, against: WARNING, neither: SKIPPED };

const OUTPUT_LABELS = {
  oldTests: "Output of the base's tests on the new code",
  newTests: "Output of the new tests on the base's code",
};

function Item({ style, text, children }: { style: StatusStyle; text: string; children?: ReactNode }): ReactNode {
  return (
    <li className="flex gap-2">
      <StatusIcon {...style} className="mt-[3px]" />
      <div className="min-w-0 grow space-y-1">
        <p className="wrap-anywhere">{text}</p>
        {children}
      </div>
    </li>
  );
}

function UnnoticedLinks({ runId, proof }: { runId: string; proof: Proof }): ReactNode {
  return (
    <div className="flex flex-wrap gap-x-4 gap-y-1 text-xs empty:hidden">
      {proof.unnoticed.slice(0, MAX_LINKS).map(({ file, line }) => (
        <Link
          key={`${file}:${line}`}
          {...toRun(runId, 'changes')}
          search={{ file, line: String(line) }}
          hash="tabs"
          className="link wrap-anywhere py-1"
        >
          See {file}:{line}
        </Link>
      ))}
    </div>
  );
}

function ProbeOutput({ proof, probe }: { proof: Proof; probe: keyof Proof['output'] }): ReactNode {
  if (proof.output[probe] === '') return null;
  const hasFailed = proof[probe] === 'failed' || proof[probe] === 'proved';
  return (
    <Disclosure
      startOpen={proof[probe] === 'failed'}
      className="py-0.5 text-soft text-xs"
      summary={OUTPUT_LABELS[probe]}
    >
      <div className="mt-1">
        <Output label={OUTPUT_LABELS[probe]} openAt={hasFailed ? 'failure' : 'end'}>
          {proof.output[probe]}
        </Output>
      </div>
    </Disclosure>
  );
}

interface FlagsAndProofProps {
  run: Run;
  /** `without` leaves out the flags, where something else names them. */
  flags: 'with' | 'without';
  /** Adds each probe's output, and links into the diff. */
  detailed?: boolean;
}

/** The head's flags and its proof as one list, since a flag from a probe begins with that probe's sentence. */
export function FlagsAndProof({ run, flags, detailed }: FlagsAndProofProps): ReactNode {
  const { proof } = run;
  const statements = proof ? describeProof(proof) : [];
  const flagOf = ({ text }: ProofStatement): Flag | undefined => run.flags.find((flag) => flag.text.startsWith(text));
  const stated = statements.map(flagOf);
  const others = flags === 'with' ? run.flags.filter((flag) => !stated.includes(flag)) : [];
  return (
    <ul aria-label="Flags and proof" className="space-y-1.5 empty:hidden">
      {others.map(({ text }) => (
        <Item key={text} style={WARNING} text={text} />
      ))}
      {proof &&
        statements
          .filter((statement) => flags === 'with' || (!flagOf(statement) && statement.bearing !== 'against'))
          .map((statement) => {
            const { probe, bearing, text } = statement;
            const flag = flagOf(statement);
            return (
              <Item key={probe} style={flag ? WARNING : STYLES[bearing]} text={flag?.text ?? text}>
                {detailed &&
                  (probe === 'hunks' ? (
                    <UnnoticedLinks runId={run.id} proof={proof} />
                  ) : (
                    <ProbeOutput proof={proof} probe={probe} />
                  ))}
              </Item>
            );
          })}
      {proof?.notes.map((note) => (
        <li key={note} className="wrap-anywhere pl-5.5 text-soft">
          {note}
        </li>
      ))}
    </ul>
  );
}
