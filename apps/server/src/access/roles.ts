import type { AccessRole } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { Identity } from './schemas.ts';

const RANK: Record<AccessRole, number> = { viewer: 0, operator: 1, admin: 2 };

export function requireRole({ name, role }: Identity, needed: AccessRole): void {
  if (RANK[role] >= RANK[needed]) return;
  throw new Refusal('forbidden', `This needs the role ${needed}, but the token "${name}" has the role ${role}.`);
}
