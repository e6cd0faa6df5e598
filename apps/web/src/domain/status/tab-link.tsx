import { Link } from '@tanstack/react-router';
import type { ComponentProps, ReactNode } from 'react';
import { toRun } from '../run-route.ts';

interface TabLinkProps extends Omit<ComponentProps<'a'>, 'href' | 'target'> {
  runId: string;
  tab: string;
  step?: string;
}

/** A link into one of a run's tabs, which it scrolls into view. */
export function TabLink({ runId, tab, step, ...rest }: TabLinkProps): ReactNode {
  return <Link {...toRun(runId, tab)} search={{ step }} hash="tabs" className="link" {...rest} />;
}
