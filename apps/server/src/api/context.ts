import type { AgentView, Diagnosis, MachineSettings, SettingsView } from '@countersign/shared';
import type { Audit } from '../access/audit.ts';
import type { Keyring } from '../access/keyring.ts';
import type { Identity } from '../access/schemas.ts';
import type { Secrecy } from '../access/secrecy.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { Receipts } from '../store/receipts.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import type { Connection } from './live/connection.ts';
import type { Subscriptions } from './live/subscriptions.ts';
import type { Calls } from './pacing/calls.ts';
import type { ClientLoads } from './pacing/client-load.ts';

/** What the API can ask of the server process, beyond the control plane. */
export interface Host {
  settings(repo: string | null, folder?: string): Promise<SettingsView>;
  diagnose(): Promise<Diagnosis[]>;
  agentWarnings(machine: MachineSettings, agents: AgentView[], isFleet: boolean): Promise<string[]>;
  /** Gives the demo's sign-in link. One demo serves every caller. */
  startDemo(): Promise<string>;
  /** Returns at once; the request that asked is still answered. */
  shutDown(options: { endSteps: boolean }): void;
}

export interface Services {
  plane: ControlPlane;
  host: Host;
  subscriptions: Subscriptions;
  loads: ClientLoads;
  keyring: Keyring;
  audit: Audit;
  secrecy: Secrecy;
  receipts: Receipts;
  writes: WriteQueue;
  titleOf(runId: string): string;
}

export interface Context extends Services {
  caller: Identity;
  /** Those of the same socket or HTTP request. */
  calls: Calls;
  /** Set for calls over the websocket. */
  connection?: Connection;
}
