import type { RunSummary } from '@countersign/shared';
import { actionLabel, repoName, STATE_LABELS } from '@countersign/shared/wording';
import { useNavigate, useParams } from '@tanstack/react-router';
import { Command } from 'cmdk';
import { Bell, Lightbulb, type LucideIcon, Plus, Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { ACTION_ICONS, beginAction, offeredActions } from '../../domain/actions/begin.ts';
import { inListOrder } from '../../domain/run-list.ts';
import { toRun } from '../../domain/run-route.ts';
import { runStyle } from '../../domain/status/styles.ts';
import { matchesText, useRunList } from '../../live/run-list.ts';
import { useRuns, useSummary } from '../../live/runs.ts';
import { useHasRole } from '../../live/session.ts';
import { StatusIcon, type Tone } from '../../ui/badge.tsx';
import { Modal } from '../../ui/dialog.tsx';
import { hasEveryWord } from '../../ui/text-search.ts';
import { THEMES, theme } from '../../ui/theme.ts';
import { notificationsEnabled, toggleNotifications } from './notifications.ts';
import { PAGES } from './pages.ts';

const MAX_RUNS = 6;

interface Entry {
  key?: string;
  label: string;
  note?: string;
  icon: LucideIcon;
  tone?: Tone;
  choose(): void;
}

function useEntries(text: string): Record<string, Entry[]> {
  const navigate = useNavigate();
  const { id } = useParams({ strict: false });
  const mayOperate = useHasRole('operator');
  useRunList({ search: text.trim() || undefined });
  const runs = useRuns();
  const shown = useSummary(mayOperate ? id : undefined);
  const matching = (entries: Entry[]): Entry[] => entries.filter(({ label }) => hasEveryWord(label, text));
  const runEntry = (run: RunSummary): Entry => ({
    ...runStyle(run),
    key: run.id,
    label: run.title,
    note: `${repoName(run.repo)} · ${STATE_LABELS[run.state]}`,
    choose: () => navigate(toRun(run.id)),
  });
  return {
    'This run': matching(
      shown
        ? offeredActions(shown).map((action) => ({
            label: actionLabel(action, shown),
            icon: ACTION_ICONS[action],
            choose: () => beginAction(action, [shown]),
          }))
        : [],
    ),
    'Go to': matching([
      ...(mayOperate ? [{ label: 'New run', icon: Plus, choose: () => navigate({ to: '/new' }) }] : []),
      ...(mayOperate ? [{ label: 'Runs from a list', icon: Plus, choose: () => navigate({ to: '/new/list' }) }] : []),
      ...PAGES.map(({ to, label, icon }) => ({ label, icon, choose: () => navigate({ to }) })),
      { label: 'Lessons', icon: Lightbulb, choose: () => navigate({ to: '/lessons' }) },
    ]),
    Runs: inListOrder([...runs.values()].filter((run) => matchesText(run, text)))
      .slice(0, MAX_RUNS)
      .map(runEntry),
    Preferences: matching([
      ...THEMES.map(({ value, label, icon }) => ({ label, icon, choose: () => theme.setState({ value }) })),
      {
        label: `Turn notifications ${notificationsEnabled.getState().value ? 'off' : 'on'}`,
        icon: Bell,
        choose: toggleNotifications,
      },
    ]),
  };
}

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const [text, setText] = useState('');
  const groups = Object.entries(useEntries(text)).filter(([, entries]) => entries.length > 0);
  return (
    <Modal onClose={onClose} className="max-w-xl">
      <Dialog.Title className="sr-only">Search and commands</Dialog.Title>
      <Dialog.Description className="sr-only">Find a run, go to a page or act on this run.</Dialog.Description>
      <Command label="Search and commands" shouldFilter={false} vimBindings={false} loop>
        <div className="flex items-center gap-2.5 border-b px-3.5">
          <Search className="text-soft" />
          <Command.Input
            value={text}
            onValueChange={setText}
            placeholder="Find a run, a page or an action"
            className="h-12 grow text-base outline-none placeholder:text-soft max-sm:text-[1rem]"
          />
        </div>
        {groups.length === 0 && <p className="pt-8 pb-5 text-center text-soft">Nothing matches.</p>}
        <Command.List className="max-h-[min(26rem,65vh)] scroll-py-1.5 overflow-y-auto p-1.5">
          {groups.map(([name, entries]) => (
            <Command.Group key={name} heading={<span className="block px-2 py-1.5 text-soft text-xs">{name}</span>}>
              {entries.map(({ key, label, note, icon, tone = 'neutral', choose }) => (
                <Command.Item
                  key={key ?? label}
                  value={key ?? label}
                  onSelect={() => {
                    onClose();
                    choose();
                  }}
                  className="flex h-8 cursor-pointer items-center gap-2.5 rounded-md px-2 aria-selected:bg-inset"
                >
                  <StatusIcon tone={tone} icon={icon} />
                  <span className="truncate">{label}</span>
                  <span className="ml-auto shrink-0 text-soft text-xs max-sm:hidden">{note}</span>
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
