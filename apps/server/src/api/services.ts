import { Audit } from '../access/audit.ts';
import { Keyring } from '../access/keyring.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { Database } from '../store/database.ts';
import { Receipts } from '../store/receipts.ts';
import { TokenStore } from '../store/tokens.ts';
import type { Host, Services } from './context.ts';
import { Subscriptions } from './live/subscriptions.ts';
import { runTitles } from './titles.ts';

interface Parts {
  plane: ControlPlane;
  host: Host;
  database: Database;
  adminToken: string;
}

export function makeServices({ plane, host, database, adminToken }: Parts): Services {
  const tokens = new TokenStore(database);
  const titleOf = runTitles(plane);
  return {
    plane,
    host,
    titleOf,
    subscriptions: new Subscriptions(plane),
    keyring: new Keyring(tokens, adminToken, () => plane.latestSeq()),
    audit: new Audit(plane, tokens, titleOf),
    receipts: new Receipts(database),
  };
}
