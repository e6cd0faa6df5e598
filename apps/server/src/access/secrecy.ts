// What a caller below the role `operator` is shown of the server's answers.

import type { Diagnosis, MachineSettings, SettingsView } from '@countersign/shared';
import { isMapping } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import { type Scrubber, scrubberForMachine } from '../execution/secrets.ts';
import type { Home } from '../home.ts';
import type { ControlPlane, Decrypted } from '../runtime/control-plane.ts';
import { type Concealer, concealerOfRun, concealerOfValues, HIDDEN, withoutUrlLogins, wordsOf } from './concealer.ts';
import { type Field, withoutDecrypted } from './decrypted.ts';
import { FormerValues } from './former-values.ts';

/** An id, a state, a time or a path. Clients act on these, so they stay whole even where a setting has the same word. */
const IDENTIFIER = /^(?!.*:\/\/)[\w./:+-]*$/;
/** Under these keys even a single word is text from a process or a person. */
const TEXT_KEYS = new Set([
  'text',
  'output',
  'command',
  'message',
  'detail',
  'evidence',
  'summary',
  'stdoutTail',
  'stderrTail',
  'lastTool',
]);
/** Their faults are in Countersign's own words. Any other may quote a settings file or a program's output. */
const PLAIN_SUBJECTS = ['git', 'disk', 'sandbox', 'agents'];

const isStream = (value: unknown): value is AsyncIterable<unknown> => Symbol.asyncIterator in Object(value);

/** Events name their run, and a run's views are the objects that have both an id and a branch. */
function runOf({ runId, id, branch }: Record<string, unknown>): string | undefined {
  const found = branch === undefined ? runId : id;
  return typeof found === 'string' ? found : undefined;
}

type Replace = (text: string, run: string | undefined, field: Field) => string;

/** A copy of a JSON value with each text replaced. `run` is the run that the text is about, if any. */
function mapTexts<Value>(value: Value, replace: Replace, run?: string, field: Field = { key: '', owner: {} }): Value {
  if (typeof value === 'string')
    return (IDENTIFIER.test(value) && !TEXT_KEYS.has(field.key) ? value : replace(value, run, field)) as Value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, replace, run, field)) as Value;
  if (!isMapping(value)) return value;
  const about = runOf(value) ?? run;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapTexts(item, replace, about, { key, owner: value })]),
  ) as Value;
}

/** The runs that the texts in a value are about. */
function runsIn(value: unknown, run: string | undefined): Set<string> {
  const runs = new Set<string>();
  const note: Replace = (text, about) => {
    if (about) runs.add(about);
    return text;
  };
  mapTexts(value, note, run);
  return runs;
}

export function settingsForViewer(view: SettingsView): SettingsView {
  // A webhook's host can be its secret too.
  const entries = view.entries.map((entry) =>
    entry.key === 'notify' && Array.isArray(entry.value)
      ? { ...entry, value: entry.value.map((target) => ({ ...target, url: HIDDEN })) }
      : entry,
  );
  return mapTexts({ ...view, entries }, concealerOfRun([view.run]));
}

export function diagnosisForViewer(diagnosis: Diagnosis): Diagnosis {
  if (diagnosis.status !== 'fault' || PLAIN_SUBJECTS.includes(diagnosis.subject)) return diagnosis;
  return { ...diagnosis, detail: 'Something is wrong with it.', cure: 'An operator can see what.' };
}

/** Hides the secrets of the machine, and of the runs that an answer is about. */
export class Secrecy {
  readonly #ofRuns: LRUCache<string, Concealer>;
  readonly #ofMachine = new WeakMap<MachineSettings, Concealer>();
  readonly #former: FormerValues;

  constructor(
    private readonly plane: Pick<ControlPlane, 'machine' | 'settingsHistory' | 'decryptedTexts' | 'watch'>,
    private readonly home: Home,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.#ofRuns = new LRUCache({ max: 1000, memoMethod: (run) => concealerOfRun(plane.settingsHistory(run)) });
    this.#former = new FormerValues(home.hiddenValues);
    // A value must be remembered even if no viewer asks while the settings have it.
    this.#machine();
    plane.watch(({ events }) => {
      this.#machine();
      if (events.some((event) => event.type === 'operator_action' && event.action === 'reconfigure'))
        this.#ofRuns.clear();
    });
  }

  /** `answer` is a JSON value, or a stream of them. `run` is the one that was asked about, for answers that name none. */
  async conceal<Answer>(answer: Answer, run?: string): Promise<Answer> {
    if (isStream(answer)) return this.#concealEach(answer) as Answer;
    const decrypted = new Map<string | undefined, Decrypted>();
    for (const id of runsIn(answer, run)) decrypted.set(id, await this.plane.decryptedTexts(id));
    const hide: Replace = (text, about, field) =>
      this.#hide(withoutDecrypted(text, field, decrypted.get(about) ?? null), about);
    return mapTexts(answer, hide, run);
  }

  /** For what quotes no run's files, such as a refusal or the audit list. */
  concealSettings<Value>(value: Value): Value {
    return mapTexts(value, (text, about) => this.#hide(text, about));
  }

  #hide(text: string, run: string | undefined): string {
    return this.#machine()(run ? this.#ofRuns.memo(run)(text) : text);
  }

  async *#concealEach(batches: AsyncIterable<unknown>): AsyncGenerator<unknown> {
    for await (const batch of batches) yield await this.conceal(batch);
  }

  #machine(): Concealer {
    const settings = this.plane.machine();
    const known = this.#ofMachine.get(settings);
    if (known) return known;
    const ofAgents = Object.values(settings.agents).flatMap(({ command = [], env = {} }) => [
      ...command.slice(1).flatMap(wordsOf),
      ...Object.values(env),
    ]);
    const values = [...ofAgents, ...settings.notify.map(({ url }) => url)];
    const [hideValues, hideFormer] = [concealerOfValues(values), this.#former.besides(values)];
    let scrub: Scrubber | undefined;
    const concealer: Concealer = (text) => {
      scrub ??= scrubberForMachine(settings, this.home, this.env);
      return withoutUrlLogins(scrub(hideFormer(hideValues(text))));
    };
    this.#ofMachine.set(settings, concealer);
    return concealer;
  }
}
