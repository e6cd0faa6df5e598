import { expect, test } from 'vitest';
import { notInstalled, notLinux, refusedByKernel } from './cures.ts';

const system = (files: Record<string, string>, isRoot = false) => ({ isRoot, read: (path) => files[path] ?? null });
const release = (text: string) => ({ '/etc/os-release': text });
const UBUNTU = release('NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian');
const RESTRICTED = { '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' };
const APT = 'sudo apt-get update && sudo apt-get install -y bubblewrap';

test.for([
  ['ID=debian', APT],
  ['ID=linuxmint\nID_LIKE="ubuntu debian"', APT],
  ['ID=fedora', 'sudo dnf install -y bubblewrap'],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"', 'sudo dnf install -y bubblewrap'],
  ['ID=manjaro\nID_LIKE=arch', 'sudo pacman -S --needed bubblewrap'],
  ['ID=alpine', 'sudo apk add bubblewrap'],
  ['ID="opensuse-tumbleweed"\nID_LIKE="opensuse suse"', 'sudo zypper install -y bubblewrap'],
  ['ID=nixos', null],
])('%s installs it with its own package manager', ([text, command]) => {
  expect(notInstalled(system(release(text))).command).toBe(command);
});

test('root needs no sudo, and macOS has no command', () => {
  expect(notInstalled(system(release('ID=alpine'), true)).command).toBe('apk add bubblewrap');
  expect(notLinux('darwin')).toMatchObject({ cause: expect.stringContaining('macOS'), command: null });
});

test('where AppArmor restricts user namespaces, one command also loads a profile, unless there is one', () => {
  const loads = 'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict';
  const { command } = notInstalled(system({ ...UBUNTU, ...RESTRICTED }));
  expect([command.startsWith(APT), command.endsWith(loads)]).toEqual([true, true]);
  expect(refusedByKernel(system({ ...UBUNTU, ...RESTRICTED }), 'setting up uid map').command).toContain(loads);
  const withProfile = { ...UBUNTU, ...RESTRICTED, '/etc/apparmor.d/bwrap-userns-restrict': 'profile' };
  expect(notInstalled(system(withProfile)).command).toBe(APT);
});

test("a refusal is mended by the container's options, or by the kernel setting that is off", () => {
  const cure = (files: Record<string, string>) => refusedByKernel(system(files), 'No permissions\n');
  expect(cure({ ...RESTRICTED, '/.dockerenv': '' }).command).toMatch(/^docker run .*systempaths=unconfined/);
  expect(cure({ '/run/.containerenv': '' }).command).toMatch(/^podman run .*unmask=ALL/);
  expect(cure({ '/proc/sys/user/max_user_namespaces': '0' }).command).toContain('user.max_user_namespaces=15000');
  expect(cure({ '/proc/sys/kernel/unprivileged_userns_clone': '0' }).command).toContain('userns_clone=1');
  expect(cure({})).toMatchObject({ cause: 'bubblewrap does not work (No permissions)', command: null });
});
