import type { RunSettings, RunSettingsLayer } from '@countersign/shared';
import { linesOf } from '../../ui/fields.tsx';

type Group = 'review' | 'plan' | 'budget';
type SettingKey = Exclude<keyof RunSettings, Group> | { [G in Group]: `${G}.${keyof RunSettings[G] & string}` }[Group];

/** A run setting that a form can change. */
export type EditableSetting = { key: SettingKey; label: string } & (
  | { kind: 'commands' | 'count' | 'amount' | 'duration' }
  | { kind: 'choice' | 'flag'; options: Record<string, string> }
);

/** What the user typed, for the settings that they touched. */
export type SettingEdits = Partial<Record<SettingKey, string>>;

export const COMMAND_SETTINGS: EditableSetting[] = [
  { key: 'setup', label: 'Setup commands', kind: 'commands' },
  { key: 'verify', label: 'Check commands', kind: 'commands' },
];

export const POLICY_SETTINGS: EditableSetting[] = [
  {
    key: 'review.policy',
    label: 'Review',
    kind: 'choice',
    options: { full: 'Spec, then quality', spec_only: 'Spec only', diff_only: 'Both in one pass', off: 'No review' },
  },
  {
    key: 'review.threshold',
    label: 'Findings that block',
    kind: 'choice',
    options: { no_critical: 'Critical', no_important: 'Critical and important', all_clear: 'All' },
  },
  {
    key: 'review.independence',
    label: 'Who may review',
    kind: 'choice',
    options: { agent: 'Anyone but the writer', family: "Another vendor's model", none: 'Anyone, even the writer' },
  },
  { key: 'review.rounds', label: 'Review rounds', kind: 'count' },
  { key: 'review.quorum', label: 'Reviewers per round', kind: 'count' },
  {
    key: 'review.approval',
    label: 'Your approval',
    kind: 'choice',
    options: { auto: 'Not needed', required: 'Required' },
  },
  {
    key: 'tier',
    label: 'First writer',
    kind: 'choice',
    options: { standard: 'Standard tier', complex: 'Complex tier' },
  },
  { key: 'checkBase', label: 'Check the base first', kind: 'flag', options: { true: 'Yes', false: 'No' } },
  {
    key: 'deliver',
    label: 'When ready',
    kind: 'choice',
    options: { branch: 'Leave the branch', merge: 'Merge', pull_request: 'Open a pull request' },
  },
];

export const PLAN_SETTINGS: EditableSetting[] = [
  {
    key: 'plan.approval',
    label: 'Your approval of the plan',
    kind: 'choice',
    options: { auto: 'Not needed', required: 'Required' },
  },
];

export const BUDGET_SETTINGS: EditableSetting[] = [
  { key: 'budget.usd', label: 'Cost limit, in dollars', kind: 'amount' },
  { key: 'budget.time', label: 'Working time limit', kind: 'duration' },
  { key: 'budget.calls', label: 'Agent call limit', kind: 'amount' },
];

const ALL = [...COMMAND_SETTINGS, ...POLICY_SETTINGS, ...PLAN_SETTINGS, ...BUDGET_SETTINGS];

export function textOf(settings: RunSettings, key: SettingKey): string {
  const value = key.split('.').reduce<unknown>((within, name) => (within as Record<string, unknown>)[name], settings);
  return Array.isArray(value) ? value.join('\n') : String(value ?? '');
}

function parse({ kind }: EditableSetting, text: string): unknown {
  if (kind === 'commands') return linesOf(text);
  if (kind === 'flag') return text === 'true';
  if (text.trim() === '') return null;
  return kind === 'count' || kind === 'amount' ? Number(text) : text.trim();
}

/** Only what was touched is sent, so the rest keeps following the settings files. The server validates it. */
export function layerOf(edits: SettingEdits): RunSettingsLayer | undefined {
  const layer: Record<string, unknown> = {};
  for (const setting of ALL) {
    const text = edits[setting.key];
    if (text === undefined) continue;
    const [name = '', inner] = setting.key.split('.');
    const value = parse(setting, text);
    layer[name] = inner ? { ...(layer[name] as object | undefined), [inner]: value } : value;
  }
  return Object.keys(layer).length > 0 ? layer : undefined;
}
