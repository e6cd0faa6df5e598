// Temporal's packages are large, so they are neither bundled nor installed with Countersign.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { FleetSettings } from '@countersign/shared';
import type { TLSConfig } from '@temporalio/client';
import { devDependencies } from '../../../../../package.json';
import { Refusal } from '../../core/model/refusal.ts';
import { hasCode } from '../../error-code.ts';
import type { Home } from '../../home.ts';

const SDK_VERSION = devDependencies['@temporalio/client'];
const PACKAGES = ['client', 'worker', 'activity'].map((name) => `@temporalio/${name}@${SDK_VERSION}`);

export async function requireTemporal<Module>(loading: Promise<Module>): Promise<Module> {
  try {
    return await loading;
  } catch (error) {
    if (!hasCode(error, 'ERR_MODULE_NOT_FOUND')) throw error;
    throw new Refusal(
      'invalid',
      `A fleet needs Temporal's packages, which are an optional install. Put them beside Countersign: npm install --global ${PACKAGES.join(' ')}`,
    );
  }
}

export interface TemporalAccess {
  address: string;
  tls: TLSConfig | false;
  apiKey?: string;
}

/** A relative path is in the home, beside config.yaml. */
export function temporalAccessFrom(settings: FleetSettings, home: Home, env: NodeJS.ProcessEnv): TemporalAccess {
  const { address, apiKeyEnv } = settings;
  const apiKey = apiKeyEnv && env[apiKeyEnv];
  if (apiKeyEnv && !apiKey) throw new Refusal('invalid', `fleet.apiKeyEnv names ${apiKeyEnv}, which is not set.`);

  const read = (key: 'caFile' | 'certFile' | 'keyFile'): Buffer | undefined => {
    const path = settings[key];
    try {
      return path === undefined ? undefined : readFileSync(resolve(home.root, path));
    } catch (error) {
      throw new Refusal('invalid', `fleet.${key} cannot be read: ${(error as Error).message}`);
    }
  };
  const [authority, crt, key] = [read('caFile'), read('certFile'), read('keyFile')];
  const isSecure = settings.tls ?? Boolean(apiKey || authority || crt);
  const tls = { serverRootCACertificate: authority, clientCertPair: crt && key && { crt, key } };
  return { address, apiKey, tls: isSecure && tls };
}
