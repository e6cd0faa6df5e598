import { Activity, Bot, ChartColumn, ListChecks, ScrollText, Settings, Sunrise } from 'lucide-react';

/** The pages of the top bar and the palette, in order. */
export const PAGES = [
  { to: '/', label: 'Runs', icon: ListChecks },
  { to: '/digest', label: 'Digest', icon: Sunrise },
  { to: '/activity', label: 'Activity', icon: Activity },
  { to: '/agents', label: 'Agents', icon: Bot },
  { to: '/insights', label: 'Insights', icon: ChartColumn },
  { to: '/audit', label: 'Audit', icon: ScrollText },
  { to: '/settings', label: 'Settings', icon: Settings },
] as const;
