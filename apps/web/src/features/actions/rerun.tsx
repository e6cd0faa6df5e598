import { useNavigate } from '@tanstack/react-router';
import { useEffect } from 'react';
import { pendingAction } from '../../domain/actions/begin.ts';
import type { DialogProps } from './action-form.tsx';

/** Rerun has no dialog: it opens New run with the task to edit. */
export function OpenRerun({ pending: { runs } }: DialogProps): null {
  const navigate = useNavigate();
  const [{ id }] = runs;
  useEffect(() => {
    pendingAction.setState(null);
    void navigate({ to: '/new', search: { rerun: id } });
  }, [navigate, id]);
  return null;
}
