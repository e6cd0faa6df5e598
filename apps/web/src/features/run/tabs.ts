import type { Run } from '@countersign/shared';
import { type ComponentType, lazy } from 'react';
import { ChecksTab } from '../checks/checks-tab.tsx';
import { PlanTab } from '../plan/plan-tab.tsx';
import { RoundsTab } from '../rounds/rounds-tab.tsx';
import { TimelineTab } from '../timeline/timeline-tab.tsx';
import { TranscriptTab } from '../transcript/transcript-tab.tsx';

export interface Tab {
  name: string;
  label: string;
  /** It is as tall as the window and scrolls by itself, so opening it brings it into view. */
  fillsWindow?: boolean;
  Content: ComponentType<{ run: Run }>;
}

const TABS: Tab[] = [
  { name: 'timeline', label: 'Timeline', Content: TimelineTab },
  { name: 'plan', label: 'Plan', Content: PlanTab },
  { name: 'rounds', label: 'Rounds', Content: RoundsTab },
  { name: 'changes', label: 'Changes', fillsWindow: true, Content: lazy(() => import('../changes/changes-tab.tsx')) },
  { name: 'transcript', label: 'Transcript', fillsWindow: true, Content: TranscriptTab },
  { name: 'checks', label: 'Checks', Content: ChecksTab },
  { name: 'cost', label: 'Cost', Content: lazy(() => import('../cost/cost-tab.tsx')) },
];

export function tabsOf({ spec, plan, checklist }: Run): Tab[] {
  const hasPlan = spec !== null || plan !== null || checklist.length > 0;
  return TABS.filter(({ name }) => name !== 'plan' || hasPlan);
}
