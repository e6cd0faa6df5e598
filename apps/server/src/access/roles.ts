import type { AccessRole } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { Identity } from './schemas.ts';

const RANK: Record<AccessRole, number> = { worker: -1, mcp: -1, viewer: 0, operator: 1, admin: 2 };

/** Workers and people call different routes, and neither's token opens the other's. */
export type Audience = 'people' | 'workers';

export function requireAudience({ name, role }: Identity, audience: Audience): void {
  if ((role === 'worker') === (audience === 'workers')) return;
  throw new Refusal(
    'forbidden',
    role === 'worker'
      ? `The token "${name}" is a worker's, and is good only for "countersign worker".`
      : `A worker needs a token of its own, but "${name}" has the role ${role}. Make one with "countersign token create <name> --role worker".`,
  );
}

export const maySeeSecrets = ({ role }: Identity): boolean => RANK[role] >= RANK.operator;

/** The role `mcp` includes no other. It passes only where `forMcp` says that an MCP tool needs the route. */
export function requireRole({ name, role }: Identity, needed: AccessRole, forMcp = false): void {
  if (RANK[role] >= RANK[needed] || (role === 'mcp' && forMcp)) return;
  throw new Refusal('forbidden', `This needs the role ${needed}, but the token "${name}" has the role ${role}.`);
}
