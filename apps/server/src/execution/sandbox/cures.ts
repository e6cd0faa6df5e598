// For each way in which a system can lack the sandbox: the cause, and the command that mends it there.
import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import type { SandboxProblem } from '@countersign/shared';
import { clip, oneLine } from '@countersign/shared/wording';

export interface System {
  isRoot: boolean;
  /** Null if there is no such file. */
  read(path: string): string | null;
}

export const THIS_SYSTEM: System = {
  isRoot: process.getuid?.() === 0,
  read: (path) => (existsSync(path) ? readFileSync(path, 'utf8').trim() : null),
};

export const OFF_WITH_ALLOW_LIST: SandboxProblem = {
  cause: 'it is turned off, and only the sandbox can enforce the allow-list in "network"',
  cure: 'Remove "sandbox: off" from config.yaml, or else "network".',
  command: null,
  worker: null,
};

const FAILURE_CHARS = 200;

/** By the `ID` or `ID_LIKE` of /etc/os-release. */
const INSTALL = new Map([
  ['debian', ['apt-get update', 'apt-get install -y bubblewrap']],
  ['fedora', ['dnf install -y bubblewrap']],
  ['rhel', ['dnf install -y bubblewrap']],
  ['arch', ['pacman -S --needed bubblewrap']],
  ['alpine', ['apk add bubblewrap']],
  ['suse', ['zypper install -y bubblewrap']],
  ['gentoo', ['emerge sys-apps/bubblewrap']],
  ['void', ['xbps-install -S bubblewrap']],
]);

const PROFILE = '/etc/apparmor.d/bwrap-userns-restrict';
/** Ubuntu's own profile for bubblewrap, which leaves the restriction in force for every other program. */
const ALLOW_IN_APPARMOR = [
  'apt-get install -y apparmor-profiles',
  `install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict ${PROFILE}`,
  `apparmor_parser -r ${PROFILE}`,
];

/** Kernel settings that forbid user namespaces while they are 0, each with a value that allows them. */
const NAMESPACE_SWITCHES = [
  ['kernel.unprivileged_userns_clone', 1],
  ['user.max_user_namespaces', 15_000],
] as const;

/** A container's defaults forbid new namespaces and mounts, and mask parts of /proc, so that it cannot be mounted again. */
const CONTAINERS = [
  { marker: '/run/.containerenv', run: 'podman run --security-opt unmask=ALL --security-opt label=disable' },
  {
    marker: '/.dockerenv',
    run: 'docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined',
  },
];

const problem = (cause: string, cure: string, command: string | null = null): SandboxProblem => ({
  cause,
  cure,
  command,
  worker: null,
});

const asRoot = ({ isRoot }: System, commands: string[]): string =>
  commands.map((command) => (isRoot ? command : `sudo ${command}`)).join(' && ');

const kernelSetting = (system: System, name: string): string | null =>
  system.read(`/proc/sys/${name.replace('.', '/')}`);

const containerOf = (system: System): { run: string } | undefined =>
  CONTAINERS.find(({ marker }) => system.read(marker) !== null);

/** A container sees its host's kernel settings, and can do nothing about them. */
const isRestrictedByAppArmor = (system: System): boolean =>
  !containerOf(system) && kernelSetting(system, 'kernel.apparmor_restrict_unprivileged_userns') === '1';

export const notLinux = (platform: NodeJS.Platform): SandboxProblem =>
  problem(
    `bubblewrap needs Linux, and this is ${platform === 'darwin' ? 'macOS' : platform}`,
    'To keep agents confined, run Countersign in a Linux virtual machine',
  );

export function notInstalled(system: System): SandboxProblem {
  const cause = 'bubblewrap (bwrap) is not installed, or not on PATH';
  const { ID = '', ID_LIKE = '' } = parseEnv(system.read('/etc/os-release') ?? '');
  const install = [ID, ...ID_LIKE.split(' ')].map((id) => INSTALL.get(id)).find(Boolean);
  if (!install) return problem(cause, 'Install the package bubblewrap');
  return isRestrictedByAppArmor(system) && system.read(PROFILE) === null
    ? problem(cause, 'Install it, and allow it in AppArmor', asRoot(system, [...install, ...ALLOW_IN_APPARMOR]))
    : problem(cause, 'Install it', asRoot(system, install));
}

/** `failure` is what bubblewrap said. */
export function refusedByKernel(system: System, failure: string): SandboxProblem {
  const cause = `bubblewrap does not work (${clip(oneLine(failure), FAILURE_CHARS)})`;
  const container = containerOf(system);
  if (container) return problem(cause, 'Start the container with these options', container.run);
  const [name, value] = NAMESPACE_SWITCHES.find(([each]) => kernelSetting(system, each) === '0') ?? [];
  if (name) {
    const file = '/etc/sysctl.d/60-user-namespaces.conf';
    const allow = [`sh -c 'echo ${name}=${value} >> ${file}'`, `sysctl -p ${file}`];
    return problem(cause, 'Allow user namespaces', asRoot(system, allow));
  }
  return isRestrictedByAppArmor(system)
    ? problem(cause, 'Allow it in AppArmor, which restricts user namespaces', asRoot(system, ALLOW_IN_APPARMOR))
    : problem(cause, 'Allow the user who runs Countersign to create user namespaces, and to mount /proc in them');
}
