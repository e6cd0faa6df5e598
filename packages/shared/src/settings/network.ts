import { z } from 'zod';
import { isLoopbackHost, parseHostPattern } from '../host-pattern.ts';
import { oneOrMany } from './fields.ts';

const MAX_HOSTS = 1000;

export const NetworkPreset = z.enum(['registries']);
export type NetworkPreset = z.infer<typeof NetworkPreset>;

const HostEntry = z
  .string()
  .refine((text) => !NetworkPreset.safeParse(text).success, { error: 'a preset goes under "network.presets"' })
  .refine((text) => parseHostPattern(text) !== null, {
    error: 'expected one host with no scheme or path, such as example.com, "*.example.com" or example.com:443',
  })
  .refine(
    (text) => {
      const pattern = parseHostPattern(text);
      return !pattern || pattern.port !== null || !isLoopbackHost(pattern.host);
    },
    { error: 'expected a port after a host that is this machine, as in localhost:5432' },
  );

export const HostList = z.preprocess(oneOrMany, z.array(HostEntry).max(MAX_HOSTS));

export const NetworkSettings = z.strictObject({
  allow: HostList.default([]).describe('What they may reach: `host`, `"*.host"` or `host:port`.'),
  presets: z
    .preprocess(oneOrMany, z.array(NetworkPreset))
    .default([])
    .describe('Named sets of hosts to allow. `registries` is the usual package registries.'),
  ignore: HostList.default([]).describe(
    'Hosts, such as those of telemetry, whose refusal is neither shown nor taken for the cause of a failure.',
  ),
});
export type NetworkSettings = z.infer<typeof NetworkSettings>;
