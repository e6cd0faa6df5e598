import type { SettingKey } from '../settings/run.ts';

const SETTING_LABELS: Partial<Record<SettingKey, string>> = {
  setup: 'Setup commands',
  verify: 'Check commands',
  test: 'Test command',
  proof: 'Time for probes',
  checkBase: 'Check the base first',
  verifyTimeout: 'Time limit for each command',
  env: 'Variables',
  copy: 'Files to copy',
  protect: 'Protected files',
  tier: 'First tier',
  writers: 'Writers',
  'review.reviewers': 'Reviewers',
  deliver: 'When ready',
  mergeUnattended: 'What may land unattended',
  'merge.strategy': 'How it lands',
  'merge.groupSize': 'Runs merged together',
  'merge.deleteBranch': 'Delete the branch after a merge',
  'merge.push': 'Push the base after a merge',
  'review.policy': 'Review',
  'review.threshold': 'Findings that block',
  'review.independence': 'Who may review',
  'review.quorum': 'Reviewers per round',
  'review.approval': 'Your approval',
  branchPrefix: 'Branch prefix',
  'commit.signOff': 'Sign commits off',
  'plan.approval': 'Your approval of the plan',
  'budget.usd': 'Cost limit',
  'budget.time': 'Working time limit',
  'budget.calls': 'Agent call limit',
  'budget.tokens': 'Token limit',
  'budget.turnsPerCall': 'Turns per call',
  'budget.usdPerCall': 'Cost per call',
  'budget.timePerCall': 'Time per call',
  'budget.idle': 'Silence allowed',
};

/** What people call a run setting or a request's field. One with no label of its own is spelled out: `review.rounds` is "Review rounds". */
export function fieldLabel(field: string): string {
  const key = field.replace(/^settings\./, '').replace(/\[\d+\]/g, '');
  const words = key.replace(/\.|(?=[A-Z])/g, ' ').toLowerCase();
  return SETTING_LABELS[key as SettingKey] ?? words.charAt(0).toUpperCase() + words.slice(1);
}
