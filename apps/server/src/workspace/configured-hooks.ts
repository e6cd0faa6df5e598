// From version 2.54, git runs the hooks that its settings name (`hook.<name>.command`), whatever `core.hooksPath` is.
import type { GitSetting } from './git-output.ts';

export interface ConfiguredHook {
  name: string;
  /** A line of shell, to which git adds the hook's arguments. Null if the hook has none, or is turned off. */
  command: string | null;
  events: string[];
}

export function hooksIn(settings: GitSetting[]): ConfiguredHook[] {
  const hooks = new Map<string, ConfiguredHook & { isOff?: boolean }>();
  for (const { key, value } of settings) {
    const [, name, field] = /^hook\.(.+)\.(command|event|enabled)$/s.exec(key) ?? [];
    if (name === undefined) continue;
    const hook = hooks.get(name) ?? { name, command: null, events: [] };
    hooks.set(name, hook);
    if (field === 'command') hook.command = value;
    else if (field === 'enabled') hook.isOff = /^(false|no|off|0|)$/i.test(value);
    else hook.events = value === '' ? [] : [...hook.events, value];
  }
  return [...hooks.values()].map(({ isOff, ...hook }) => (isOff ? { ...hook, command: null } : hook));
}
