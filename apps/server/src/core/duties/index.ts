import type { Role } from '@countersign/shared';
import type { Duty } from './duty.ts';
import { judging } from './judging.ts';
import { reviewing } from './reviewing.ts';
import { writing } from './writing.ts';

const DUTIES: Partial<Record<Role, Duty>> = {
  implement: writing('implement'),
  fix: writing('fix'),
  rework: writing('rework'),
  review: reviewing,
  adjudicate: judging,
};

export function dutyOf(role: Role): Duty {
  const duty = DUTIES[role];
  if (!duty) throw new Error(`No duty is defined for the role "${role}".`);
  return duty;
}
