import type { Role } from '@countersign/shared';
import type { Duty } from './duty.ts';
import { judging } from './judging.ts';
import { planning, revisingPlan, specifying } from './planning.ts';
import { reviewing } from './reviewing.ts';
import { writing } from './writing.ts';

export const DUTIES: Record<Role, Duty> = {
  spec: specifying,
  plan: planning,
  plan_fix: revisingPlan,
  write_tests: writing('write_tests'),
  implement: writing('implement'),
  fix: writing('fix'),
  rework: writing('rework'),
  resolve_conflict: writing('rework'),
  review: reviewing,
  adjudicate: judging,
  arbitrate: judging,
};
