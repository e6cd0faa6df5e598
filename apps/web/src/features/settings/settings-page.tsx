import type { SettingSource, SettingsView } from '@countersign/shared';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import { repositoryOptions } from '../../domain/repository-options.ts';
import { trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Badge } from '../../ui/badge.tsx';
import { Switch } from '../../ui/choices.tsx';
import { SearchInput, Select } from '../../ui/fields.tsx';
import { Page, Panel } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { hasEveryWord } from '../../ui/text-search.ts';
import { Tokens } from './tokens.tsx';

type Entry = Omit<SettingsView['entries'][number], 'value'> & { value?: unknown };

const SOURCE_LABELS: Record<SettingSource, string> = {
  default: 'Default',
  detected: 'Detected',
  config: 'config.yaml',
  repository: 'countersign.yaml',
  request: 'Request',
};

export function SettingsPage(): ReactNode {
  const { repo } = useSearch({ from: '/settings' });
  const navigate = useNavigate();
  const [text, setText] = useState('');
  const [hideDefaults, setHideDefaults] = useState(false);
  const known = useQuery(trpc.machine.repositories.queryOptions()).data?.repositories ?? [];
  const query = useQuery(trpc.machine.settings.queryOptions({ repo }, { placeholderData: keepPreviousData }));
  const isShown = (entry: Entry): boolean =>
    hasEveryWord(entry.key, text) && !(hideDefaults && entry.source === 'default');
  return (
    <Page
      title="Settings"
      lead="What is in effect, and where each value came from. Change values in the files."
      className="max-w-5xl"
    >
      {useHasRole('admin') && <Tokens />}
      <div className="flex flex-wrap items-center gap-2 pt-2">
        <SearchInput placeholder="Filter settings" value={text} onText={setText} className="w-full sm:w-64" />
        <Select
          aria-label="Repository"
          value={repo ?? ''}
          options={[['', 'Any repository'], ...repositoryOptions(repo ? [repo, ...known] : known)]}
          onPick={(picked) =>
            navigate({ to: '/settings', search: { repo: picked }, replace: true, resetScroll: false })
          }
          className="mr-auto w-44"
        />
        <Switch label="Hide defaults" checked={hideDefaults} onCheckedChange={setHideDefaults} />
      </div>
      <Loaded query={query}>
        {({ entries, configFile, repositoryFile }) => (
          <>
            <Entries
              title="For each run"
              file={repositoryFile ?? configFile}
              entries={entries.filter((entry) => !entry.machine && isShown(entry))}
            />
            <Entries
              title="For this machine"
              file={configFile}
              entries={entries.filter((entry) => entry.machine && isShown(entry))}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** Null for a value that is unset or empty. */
function valueText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (typeof value !== 'object') return String(value);
  if (Object.keys(value).length === 0) return null;
  return Array.isArray(value)
    ? value.map(valueText).join(value.some((item) => String(item).includes(' ')) ? '\n' : ', ')
    : JSON.stringify(value);
}

function Entries({ title, file, entries }: { title: string; file: string; entries: Entry[] }): ReactNode {
  return (
    <Panel title={title} aside={<code className="wrap-anywhere text-soft text-xs">{file}</code>}>
      {entries.length === 0 && <p className="px-4 py-3 text-soft">No setting matches.</p>}
      <dl className="divide-y">
        {entries.map(({ key, value, source }) => (
          <div
            key={key}
            className="grid grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-4 px-4 py-1.5 sm:grid-cols-[16rem_minmax(0,1fr)_auto]"
          >
            <dt className="font-mono text-xs">{key}</dt>
            <dd className="whitespace-pre-wrap font-mono text-xs leading-5 max-sm:order-last max-sm:col-span-2 max-sm:text-soft">
              {valueText(value) ?? <span className="font-sans text-soft">None</span>}
            </dd>
            <dd className="text-soft text-xs">
              {source === 'default' ? SOURCE_LABELS.default : <Badge tone="accent">{SOURCE_LABELS[source]}</Badge>}
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
