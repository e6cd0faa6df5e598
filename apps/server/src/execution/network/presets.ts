import type { NetworkPreset, NetworkSettings } from '@countersign/shared';

/** Only hosts that serve packages. A code host or a cloud's storage would take anything from anyone. */
const REGISTRIES = [
  'registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io nodejs.org',
  'pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com',
  'index.crates.io static.crates.io static.rust-lang.org',
  'proxy.golang.org sum.golang.org',
  'repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org',
  'rubygems.org index.rubygems.org',
  'api.nuget.org globalcdn.nuget.org',
  'repo.packagist.org repo.hex.pm builds.hex.pm pub.dev',
].flatMap((line) => line.split(' '));

const PRESETS: Record<NetworkPreset, string[]> = { registries: REGISTRIES.map((host) => `${host}:443`) };

/** What every confined process may reach. */
export const allowedHosts = ({ allow, presets }: NetworkSettings): string[] => [
  ...allow,
  ...presets.flatMap((name) => PRESETS[name]),
];
