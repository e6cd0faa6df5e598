import type { RunSettings, RunSettingsLayer, SettingKey } from '@countersign/shared';
import { type NumberReading, readNumber } from '@countersign/shared/wording';
import { linesOf } from '../../ui/fields.tsx';

/** A run setting that a form can change. */
export type EditableSetting = { key: SettingKey; hint?: string } & (
  | { kind: 'agents' | 'commands' | 'command' | 'text' | 'count' | 'dollars' | 'countLimit' | 'duration' }
  | { kind: 'choice' | 'flag'; options: Record<string, string> }
);

/** What the user typed, for the settings that they touched. */
export type SettingEdits = Partial<Record<SettingKey, string>>;

export const COMMAND_SETTINGS: EditableSetting[] = [
  { key: 'setup', kind: 'commands' },
  { key: 'verify', kind: 'commands' },
  { key: 'test', kind: 'command', hint: 'The probes run it, so correct it together with the checks.' },
];

export const AGENT_SETTINGS: EditableSetting[] = [
  { key: 'writers', kind: 'agents', hint: 'The first writes. The next takes over if it fails, and on escalation.' },
  { key: 'review.reviewers', kind: 'agents', hint: 'Asked in this order.' },
];

export const POLICY_SETTINGS: EditableSetting[] = [
  {
    key: 'review.policy',
    kind: 'choice',
    options: { full: 'Spec, then quality', spec_only: 'Spec only', diff_only: 'Both in one pass', off: 'No review' },
  },
  {
    key: 'review.threshold',
    kind: 'choice',
    options: { no_critical: 'Critical', no_important: 'Critical and important', all_clear: 'All' },
  },
  {
    key: 'review.independence',
    kind: 'choice',
    options: { agent: 'Anyone but the writer', family: "Another vendor's model", none: 'Anyone, even the writer' },
  },
  { key: 'review.rounds', kind: 'count' },
  { key: 'review.quorum', kind: 'count' },
  {
    key: 'review.approval',
    kind: 'choice',
    options: { auto: 'Not needed', required: 'Required' },
  },
  {
    key: 'tier',
    kind: 'choice',
    options: { standard: 'Standard tier', complex: 'Complex tier' },
  },
  { key: 'checkBase', kind: 'flag', options: { true: 'Yes', false: 'No' } },
  { key: 'proof', kind: 'text', hint: 'For finding weak tests: auto, off, or such as 5m.' },
  {
    key: 'deliver',
    kind: 'choice',
    options: {
      branch: 'Leave the branch',
      merge: 'Merge',
      push: 'Push the branch',
      pull_request: 'Open a pull request',
    },
  },
  { key: 'merge.strategy', kind: 'choice', options: { merge: 'With its commits', squash: 'As one commit' } },
];

export const COMMIT_SETTINGS: EditableSetting[] = [
  { key: 'branchPrefix', kind: 'text' },
  { key: 'commit.signOff', kind: 'flag', options: { true: 'Yes', false: 'No' } },
];

export const PLAN_SETTINGS: EditableSetting[] = [
  {
    key: 'plan.approval',
    kind: 'choice',
    options: { auto: 'Not needed', required: 'Required' },
  },
];

export const BUDGET_SETTINGS: EditableSetting[] = [
  { key: 'budget.usd', kind: 'dollars', hint: 'In dollars.' },
  { key: 'budget.time', kind: 'duration' },
  { key: 'budget.calls', kind: 'countLimit' },
];

const ALL = [
  ...COMMAND_SETTINGS,
  ...AGENT_SETTINGS,
  ...POLICY_SETTINGS,
  ...COMMIT_SETTINGS,
  ...PLAN_SETTINGS,
  ...BUDGET_SETTINGS,
];

export function textOf(settings: RunSettings, key: SettingKey): string {
  const value = key.split('.').reduce<unknown>((within, name) => (within as Record<string, unknown>)[name], settings);
  return Array.isArray(value) ? value.join('\n') : String(value ?? '');
}

/** Null unless the setting is a number and one was typed. */
export function numberIn({ kind }: EditableSetting, text: string): NumberReading | null {
  const isNumber = kind === 'count' || kind === 'countLimit' || kind === 'dollars';
  return isNumber && text.trim() !== '' ? readNumber(text, { whole: kind !== 'dollars' }) : null;
}

/** A number that cannot be read stays text, which the server refuses. */
function parse(setting: EditableSetting, text: string): unknown {
  const { kind } = setting;
  if (kind === 'commands' || kind === 'agents') return linesOf(text);
  if (kind === 'text') return text.trim();
  if (kind === 'flag') return text === 'true';
  if (text.trim() === '') return null;
  return numberIn(setting, text)?.value ?? text.trim();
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
