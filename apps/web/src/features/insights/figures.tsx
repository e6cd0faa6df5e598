import type { FigureTable } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { Panel, Scroller } from '../../ui/layout.tsx';
import { Meter } from '../../ui/meter.tsx';

export function Figures({ table: { title, headings, rows } }: { table: FigureTable }): ReactNode {
  return (
    <Scroller label={title} className="max-h-112">
      <table className="data-table max-sm:[&_:is(th,td):not(:first-child)]:pl-0">
        <thead>
          <tr>
            {headings.map((heading, column) => (
              <th
                key={heading}
                scope="col"
                className={clsx('align-bottom max-sm:whitespace-normal', column > 0 && 'text-right')}
              >
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ cells: [name, ...figures], weight }) => (
            <tr key={name}>
              <th
                scope="row"
                className={clsx('font-normal', weight === undefined ? 'sm:whitespace-nowrap' : 'wrap-anywhere w-3/5')}
              >
                {name}
                {weight !== undefined && <Meter fraction={weight} tone="accent" className="mt-1" />}
              </th>
              {figures.map((figure, column) => (
                <td key={headings[column + 1]} className="whitespace-nowrap text-right tabular-nums">
                  {figure}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function FigurePanel({ table }: { table: FigureTable }): ReactNode {
  const isEmpty = table.rows.length === 0;
  return (
    <Panel
      title={table.title}
      aside={!isEmpty && table.note && <span className="text-soft text-xs">{table.note}</span>}
    >
      {isEmpty ? <p className="p-4 text-soft">{table.empty}</p> : <Figures table={table} />}
    </Panel>
  );
}
