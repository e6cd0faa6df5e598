// What a key in front matter means. Task files are shared with other tools, whose keys must not keep a task from
// running, while a rule that is meant for Countersign must never be passed over.
import { MachineKeys, RunSettingsLayer, SubmitRequest } from '@countersign/shared';
import { distance } from 'fastest-levenshtein';
import { keysOf, schemaAt } from '../settings/schema-walk.ts';

export type KeyMeaning =
  | { is: 'field' | 'setting'; name: string }
  /** Another tool's note about the task. */
  | { is: 'bookkeeping' }
  | { is: 'mistake'; cure: string }
  | { is: 'other' };

export const RequestFields = SubmitRequest.omit({
  task: true,
  issue: true,
  requestId: true,
  batch: true,
  batchKey: true,
});

/** A longer key is no slip of the hand for any of ours. */
const LONGEST_NAME = 100;
const FIELDS = ['id', ...keysOf(RequestFields)];
const SETTINGS = keysOf(RunSettingsLayer);
const GROUPED_SETTINGS = SETTINGS.flatMap((group) =>
  keysOf(schemaAt(RunSettingsLayer, [group])).map((name) => `${group}.${name}`),
);

const words = (list: string): RegExp => new RegExp(`^(${list.trim().replace(/\s+/g, '|')})$`);

const SYNONYMS: [RegExp, string][] = [
  [words('depends dependson dependency dependencies blockedby'), 'after'],
  [words('acceptancecriteria'), 'acceptance'],
];

const BOOKKEEPING = words(`
  tags? alias(es)? cssclass(es)? publish(ed)? permalink slug layout draft name type kind category categories labels?
  status state stage phase done completed? progress date due(date)? deadline scheduled start(date)?
  (created|updated|modified|completed|reviewed)(at|on|by|date)? authors? owners? assignees? reporter team role
  project epic sprint milestone version size estimate points complexity parent(taskid)? ordinal order
  issue ticket url uid uuid icon color cover`);

/** Words that people use for a rule, with the place where it is stated. */
const RULE_WORDS: [RegExp, string][] = [
  [words('verif\\w* checks? checked tests? lint validat\\w* gates? ci commands?'), 'Did you mean "verify"?'],
  [words('budgets? costs? usd spend limits? max\\w* timeout tokens'), 'Limits go under "budget".'],
  [words('review(s|ers?)? approv\\w* rounds'), 'Rules for review go under "review".'],
  [words('protect\\w* forbid\\w* readonly deny touch'), 'Did you mean "protect"?'],
  [words('depend\\w* deps requires needs prerequisites? blockers?'), 'Did you mean "after"?'],
  [words('acceptance accept criteria'), 'Did you mean "acceptance"?'],
  [words('models? agents? engine'), 'Agents are defined in config.yaml. A task can name them under "writers".'],
  [words('merge automerge delivery'), 'Did you mean "deliver"?'],
  [words('batch'), 'Name the batch with --batch.'],
  [words('branch'), 'Did you mean "base"?'],
  [words('repository'), 'Did you mean "repo"?'],
  [words('set config\\w* options overrides countersign'), 'Did you mean "settings"?'],
];

const fold = (key: string): string => key.toLowerCase().replace(/[-_\s]/g, '');
const sorted = (word: string): string => [...word].sort().join('');

/** One slip of the hand, or two in a long name. Any looser, and ordinary words such as "date" would be taken for "base". */
function isMisspelling(word: string, name: string): boolean {
  if (name.length < 4 || Math.abs(word.length - name.length) > 2) return false;
  const apart = distance(word, name);
  return apart === 1 || (apart === 2 && (name.length > 6 || sorted(word) === sorted(name)));
}

function cureFor(key: string): string | undefined {
  const word = fold(key).replace(/^settings\./, '');
  if (word === 'writer' || word === 'reviewer')
    return `Name agents as "${word === 'writer' ? 'writers: […]' : 'review: { reviewers: […] }'}", or instruct them with "instructions: { ${word}: … }".`;
  const grouped = GROUPED_SETTINGS.find((path) => fold(path) === word || fold(path).endsWith(`.${word}`));
  if (grouped) return `Write it as "${grouped.replace('.', ': { ')}: … }".`;
  if (keysOf(MachineKeys).some((name) => fold(name) === word))
    return "It is a machine setting. Move it to config.yaml in Countersign's home.";
  const meant = [...FIELDS, ...SETTINGS].find((name) => fold(name) === word || isMisspelling(word, fold(name)));
  if (meant) return `Did you mean "${meant}"?`;
  const parts = key
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/);
  const named = [...FIELDS, ...SETTINGS].find((name) => name !== 'id' && name !== 'title' && name === parts[0]);
  return (
    RULE_WORDS.find(([pattern]) => parts.some((part) => pattern.test(part)))?.[1] ??
    (named && `Did you mean "${named}"?`)
  );
}

export function meaningOf(key: string): KeyMeaning {
  if (key.length > LONGEST_NAME) return { is: 'other' };
  const word = fold(key);
  const field = FIELDS.find((name) => fold(name) === word) ?? SYNONYMS.find(([pattern]) => pattern.test(word))?.[1];
  if (field) return { is: 'field', name: field };
  const setting = SETTINGS.find((name) => fold(name) === word);
  if (setting) return { is: 'setting', name: setting };
  if (/^x[-_]/i.test(key) || BOOKKEEPING.test(word)) return { is: 'bookkeeping' };
  const cure = cureFor(key);
  return cure ? { is: 'mistake', cure } : { is: 'other' };
}

/** Whether the key bears on how the run is done or judged, or seems meant to. */
export function statesRule(key: string): boolean {
  const meaning = meaningOf(key);
  if (meaning.is === 'field') return !['id', 'title', 'priority'].includes(meaning.name);
  return meaning.is === 'setting' || meaning.is === 'mistake';
}
