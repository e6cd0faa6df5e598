// beads' `issues.jsonl`: an issue on each line.

import { INPUT_LIMITS, isMapping } from '@countersign/shared';
import { z } from 'zod';
import { bullets, paragraphs, section } from '../../core/briefs/markdown.ts';
import { priorityOf } from '../front-matter.ts';
import { TOO_DEEP } from '../markdown-blocks.ts';
import { checkCount, checkOpenTasks, OpenTaskTally } from '../task-limits.ts';
import { criteriaIn } from './criteria.ts';
import { Id, JsonSource, lineAt, Text } from './json-source.ts';
import { type ListEntry, type OpenEntry, refuse, type Source, type TaskList } from './list.ts';
import { stateOf, statusReason } from './status.ts';

const BLANK_OR_COMMENT = /^\s*(#|\/\/|$)/;
const NOT_WORK = /^(epic|milestone|molecule|gate|message|event|agent|role|rig|convoy|merge-request)$/i;

const Issue = z.object({
  id: Id,
  title: Text,
  description: Text,
  design: Text,
  notes: Text,
  acceptance_criteria: Text,
  status: Text,
  priority: Text,
  issue_type: Text,
  defer_until: Text,
  updated_at: Text,
  pinned: z.unknown().optional(),
  is_template: z.unknown().optional(),
  comments: z.array(z.object({ text: Text })).catch([]),
  dependencies: z.array(z.object({ depends_on_id: Id, type: Text })).nullish(),
});
type Issue = z.infer<typeof Issue> & { place: string };

export const isBeads = (value: unknown): boolean =>
  isMapping(value) && ('_type' in value || ('id' in value && 'title' in value));

/** A merge can leave two lines for one issue. As in beads, the one that was updated later holds. */
function issuesIn({ path, text }: Source): Map<string, Issue> {
  const issues = new Map<string, Issue>();
  checkCount(path, lineAt(text, text.trimEnd().length), 'lines', INPUT_LIMITS.tasks);
  for (const [index, line] of text.trimEnd().split('\n').entries()) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    const json = new JsonSource(path, line, index, text.length);
    if (isMapping(json.value) && (json.value._type ?? 'issue') !== 'issue') continue;
    const issue = { ...json.parseTask(Issue), place: json.place() };
    checkCount(`${issue.place}: the issue`, issue.dependencies?.length ?? 0, 'dependencies', INPUT_LIMITS.listEntries);
    const twin = issues.get(issue.id);
    const later = twin ? Date.parse(issue.updated_at) - Date.parse(twin.updated_at) : 1;
    if (later > 0) issues.set(issue.id, issue);
    else if (twin && !(later < 0) && JSON.stringify({ ...issue, place: twin.place }) !== JSON.stringify(twin))
      refuse(issue.place, `${issue.id} is also at ${twin.place}, and neither is newer. Export the issues again.`);
  }
  return issues;
}

const isDone = (issue: Issue | undefined): boolean => issue !== undefined && stateOf(issue.status) === 'done';
const isWork = ({ issue_type, pinned, is_template }: Issue): boolean =>
  !NOT_WORK.test(issue_type) && !pinned && !is_template;
const linked = (issue: Issue | undefined, type: string): string[] =>
  (issue?.dependencies ?? []).filter((link) => (link.type || 'blocks') === type).map((link) => link.depends_on_id);

class Links {
  readonly #children = new Map<string, string[]>();

  constructor(private readonly issues: Map<string, Issue>) {
    for (const issue of issues.values())
      for (const parent of linked(issue, 'parent-child'))
        if (!this.#children.get(parent)?.push(issue.id)) this.#children.set(parent, [issue.id]);
  }

  /** The issue and its open parents, whose blockers pass down to it. */
  withParents(issue: Issue): Issue[] {
    const line = new Set([issue]);
    for (const member of line) {
      for (const parent of linked(member, 'parent-child').map((id) => this.issues.get(id)))
        if (parent && !isDone(parent)) line.add(parent);
      if (line.size > INPUT_LIMITS.nesting) refuse(issue.place, `${issue.id} is ${TOO_DEEP}`);
    }
    return [...line];
  }

  blockersOf(issue: Issue): string[] {
    const family = this.withParents(issue);
    const blockers = new Set(
      family.flatMap((member) => {
        const direct = [
          ...linked(member, 'blocks'),
          ...[...new Set(linked(member, 'waits-for'))].flatMap((id) => this.#children.get(id) ?? []),
        ];
        // A link between an epic and its own parts, either way, does not make them wait for each other.
        return direct.filter(
          (id) =>
            (member === issue || !this.#isPartOf(id, member)) &&
            !(this.#standsForParts(id) && family.some((each) => each.id === id)),
        );
      }),
    );
    // An open epic is never run, so its parts are waited for in its place.
    for (const id of blockers)
      if (this.#standsForParts(id)) for (const part of this.#children.get(id) ?? []) blockers.add(part);
    return [...blockers].filter((id) => !this.#standsForParts(id) && id !== issue.id);
  }

  #isPartOf(id: string, whole: Issue): boolean {
    const issue = this.issues.get(id);
    return issue !== undefined && this.withParents(issue).includes(whole);
  }

  #standsForParts(id: string): boolean {
    const issue = this.issues.get(id);
    return issue !== undefined && /^epic$/i.test(issue.issue_type) && !isDone(issue) && this.#children.has(id);
  }
}

function whyHeld(issue: Issue, links: Links): string | null {
  if (stateOf(issue.status) !== 'open') return statusReason(issue.status);
  const family = links.withParents(issue);
  const deferred = family.find(({ defer_until }) => Date.parse(defer_until) > Date.now());
  if (deferred) return `it is deferred until ${deferred.defer_until}.`;
  const [condition] = family.flatMap((member) => linked(member, 'conditional-blocks'));
  return condition ? `it is to be done only if ${condition} fails.` : null;
}

export function readBeads(source: Source): TaskList {
  const issues = issuesIn(source);
  const links = new Links(issues);
  checkOpenTasks(
    source.path,
    [...issues.values()].filter((issue) => isWork(issue) && stateOf(issue.status) === 'open').length,
  );
  const tally = new OpenTaskTally(source.path);
  const entries = [...issues.values()].map((issue): ListEntry => {
    const { id, place, title } = issue;
    if (isDone(issue)) return { state: 'done', id, place };
    const reason = isWork(issue) ? whyHeld(issue, links) : null;
    if (reason || !isWork(issue)) return { state: 'held', id, place, title, reason };
    if (!title) refuse(place, `${id} has no title.`);
    const task = paragraphs(
      `# ${title}`,
      issue.description,
      section('Design', issue.design),
      section('Notes', issue.notes),
      section('Comments', bullets(issue.comments.map(({ text }) => text).filter(Boolean))),
    );
    const [acceptance, after] = [criteriaIn(place, issue.acceptance_criteria), links.blockersOf(issue)];
    return tally.add<OpenEntry>({
      state: 'open',
      id,
      place,
      title,
      task,
      acceptance,
      after,
      priority: priorityOf(issue.priority.replace(/^\d/, 'p$&')),
    });
  });
  return { entries, allowsOutsideDependencies: true };
}
