import type { Action, RunSummary } from '@countersign/shared';
import { actionLabel } from '@countersign/shared/wording';
import { Ellipsis } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import { ACTION_ICONS, beginAction, offeredActions } from './begin.ts';

const NO_ACTIONS: Action[] = [];

/** What this user can do to the run now. */
export function useActions(run: RunSummary): Action[] {
  return useHasRole('operator') ? offeredActions(run) : NO_ACTIONS;
}

export function ActionButton({
  run,
  action,
  ...rest
}: { run: RunSummary; action: Action } & ComponentProps<typeof Button>): ReactNode {
  return (
    <Button icon={ACTION_ICONS[action]} onClick={() => beginAction(action, [run])} {...rest}>
      {actionLabel(action, run)}
    </Button>
  );
}

export function MoreActions({
  run,
  actions,
  small,
}: {
  run: RunSummary;
  actions: Action[];
  small?: boolean;
}): ReactNode {
  if (actions.length === 0) return null;
  return (
    <Menu
      trigger={<Button variant={small ? 'ghost' : 'plain'} small={small} icon={Ellipsis} aria-label="More actions" />}
    >
      {actions.map((action) => (
        <MenuItem key={action} icon={ACTION_ICONS[action]} onSelect={() => beginAction(action, [run])}>
          {actionLabel(action, run)}
        </MenuItem>
      ))}
    </Menu>
  );
}
