import { Audit } from '../access/audit.ts';
import { Keyring } from '../access/keyring.ts';
import { Secrecy } from '../access/secrecy.ts';
import type { Home } from '../home.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { Database } from '../store/database.ts';
import { Receipts } from '../store/receipts.ts';
import { TokenStore } from '../store/tokens.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import type { Host, Services } from './context.ts';
import { Subscriptions } from './live/subscriptions.ts';
import { ClientLoads } from './pacing/client-load.ts';
import { runTitles } from './titles.ts';

interface Parts {
  plane: ControlPlane;
  host: Host;
  home: Home;
  env: NodeJS.ProcessEnv;
  database: Database;
  writes: WriteQueue;
  adminToken: string;
}

export function makeServices({ plane, host, home, env, database, writes, adminToken }: Parts): Services {
  const tokens = new TokenStore(database, home);
  const titleOf = runTitles(plane);
  return {
    plane,
    host,
    titleOf,
    subscriptions: new Subscriptions(plane),
    loads: new ClientLoads(),
    keyring: new Keyring(tokens, adminToken, () => plane.latestSeq()),
    audit: new Audit(plane, tokens, titleOf),
    secrecy: new Secrecy(plane, home, env),
    receipts: new Receipts(database, writes),
    writes,
  };
}
