import { z } from 'zod';
import { Duration, durationToMs } from '../duration.ts';

const File = z.string().min(1).optional();

export const FleetSettings = z
  .strictObject({
    address: z
      .string()
      .regex(/^[^\s/]+:\d{1,5}$/, 'expected a host and a port, such as temporal.example.com:7233')
      .default('127.0.0.1:7233')
      .describe("The host and port of Temporal's front end."),
    namespace: z.string().min(1).default('default').describe('The Temporal namespace.'),
    tls: z.boolean().optional().describe('Unless set, on when an API key or a certificate is given.'),
    caFile: File.describe("The authority that signed Temporal's certificate, as PEM."),
    certFile: File.describe('The client certificate for mutual TLS, as PEM.'),
    keyFile: File.describe('The key of `certFile`, as PEM.'),
    apiKeyEnv: z.string().min(1).optional().describe("The variable that holds Temporal's API key."),
    lostAfter: Duration.refine((time) => durationToMs(time) >= 2000, 'expected 2s or more')
      .default('30s')
      .describe('A worker that is silent for this long is given up.'),
  })
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, 'give both certFile and keyFile, or neither')
  .refine(
    ({ tls, caFile, certFile }) => tls !== false || !(caFile || certFile),
    'a certificate is given, but tls is false',
  );
export type FleetSettings = z.infer<typeof FleetSettings>;
