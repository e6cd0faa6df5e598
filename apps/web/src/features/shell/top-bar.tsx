import { useQuery } from '@tanstack/react-query';
import { Link, useLocation } from '@tanstack/react-router';
import { Bell, CircleUser, Keyboard, LogOut, Plus, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { overview } from '../../live/connection.ts';
import { sessionQuery, signOut, useHasRole } from '../../live/session.ts';
import { Badge, Kbd } from '../../ui/badge.tsx';
import { Button, buttonClass } from '../../ui/button.tsx';
import { MOD_KEY } from '../../ui/keys.ts';
import { Menu, MenuItem, MenuLabel, MenuSeparator } from '../../ui/menu.tsx';
import { THEMES, theme } from '../../ui/theme.ts';
import { toastError } from '../../ui/toasts.tsx';
import { notificationsEnabled, toggleNotifications } from './notifications.ts';
import { PAGES } from './pages.ts';

export function TopBar({ onPalette, onShortcuts }: { onPalette(): void; onShortcuts(): void }): ReactNode {
  const mayOperate = useHasRole('operator');
  return (
    <div className="mx-auto flex max-w-360 flex-wrap items-center gap-x-5 px-3 sm:px-6">
      <Link to="/" className="flex h-12 items-center gap-2 font-semibold text-base tracking-tight">
        <img src="/favicon.svg" alt="" className="size-5.5" />
        Countersign
      </Link>
      <Navigation />
      <div className="ml-auto flex items-center gap-1.5">
        <Button
          variant="ghost"
          icon={Search}
          aria-label="Search and commands"
          onClick={onPalette}
          className="lg:hidden"
        />
        <button
          type="button"
          onClick={onPalette}
          className="flex h-8 w-60 items-center gap-2 rounded-md border bg-page pr-1.5 pl-2.5 text-soft hover:border-edge max-lg:hidden"
        >
          <Search />
          <span className="mr-auto">Search and commands</span>
          <Kbd>{MOD_KEY} K</Kbd>
        </button>
        {mayOperate && (
          <Link to="/new" className={buttonClass('primary')}>
            <Plus />
            New run
          </Link>
        )}
        <AccountMenu onShortcuts={onShortcuts} />
      </div>
    </div>
  );
}

function Navigation(): ReactNode {
  const section = useLocation({ select: ({ pathname }) => (pathname.startsWith('/runs/') ? '/' : pathname) });
  const needsOperator = useStore(overview, (now) => now?.needsOperator ?? 0);
  return (
    <nav
      aria-label="Pages"
      className="flex max-sm:justify-between sm:gap-0.5 max-md:order-last max-md:w-full max-md:overflow-x-auto max-md:pb-1.5"
    >
      {PAGES.map(({ to, label }) => (
        <Link
          key={to}
          to={to}
          data-current={to === section || undefined}
          className="flex h-8 items-center gap-1 rounded-md px-0.75 font-medium text-soft max-sm:text-xs sm:gap-1.5 sm:px-1.5 xl:px-2.5 -outline-offset-2 hover:text-ink data-current:bg-inset data-current:text-ink"
        >
          {label}
          {to === '/' && needsOperator > 0 && (
            <Badge tone="warn">
              {needsOperator}
              <span className="sr-only"> need you</span>
            </Badge>
          )}
        </Link>
      ))}
    </nav>
  );
}

function AccountMenu({ onShortcuts }: { onShortcuts(): void }): ReactNode {
  const { data: me } = useQuery(sessionQuery);
  const chosenTheme = useStore(theme).value;
  const isNotifying = useStore(notificationsEnabled).value;
  return (
    <Menu
      trigger={<Button variant="ghost" icon={CircleUser} aria-label="Account and preferences" className="*:size-4.5" />}
    >
      <MenuLabel>
        Signed in as <b className="font-medium text-ink">{me?.name}</b>
        {me?.name !== me?.role && ` (${me?.role})`}
      </MenuLabel>
      <MenuSeparator />
      {THEMES.map(({ value, label, icon }) => (
        <MenuItem key={value} icon={icon} checked={value === chosenTheme} onSelect={() => theme.setState({ value })}>
          {label}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={Bell} checked={isNotifying} onSelect={toggleNotifications}>
        Browser notifications
      </MenuItem>
      <MenuItem icon={Keyboard} onSelect={onShortcuts}>
        Keyboard shortcuts
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={LogOut} onSelect={() => signOut().catch(toastError)}>
        Sign out
      </MenuItem>
    </Menu>
  );
}
