import type { ChecklistStep } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import type { ProblemReporter } from './markdown-blocks.ts';
import { type Outline, type OutlineItem, type Section, withDescendants } from './outline.ts';

const DASH = '[-‐‑‒–—―−]';
const ID = `[A-Z][A-Z0-9]*(?:${DASH}[A-Z][A-Z0-9]*)*${DASH}\\d+[A-Z]?(?![A-Z0-9])`;
const TITLES = [
  new RegExp(`^Task ?:? ?(${ID})(?: ?(?::|${DASH}+) ?| |$)(.*)`, 'i'),
  new RegExp(`^(${ID})(?: ?:| ${DASH}+ ) ?(.*)`, 'i'),
];
const DEPENDENCY = `^(?:(?:Tasks?|Requires) ?: ?)?(?:[\\w-]+/)?(${ID}(?:(?:, and | ?[,/+&] ?| and )${ID})*)`;
const STEP = new RegExp(`^Step (\\d+)(?: ?(?::|[.)](?!\\d)|${DASH}+(?!\\d)) ?(.*)|$)`, 'i');
const CRITERIA = /^(Acceptance|Completion) criteria ?(\(.*\))?:?$/i;
const PLACEHOLDER = /^[*_]*(None|N\/A|TBD|No response)[.*_]*$/i;
const REVIEW_LEVEL = /^Review Level\b/i;

const plainId = (id: string): string => id.replace(new RegExp(DASH, 'g'), '-').toUpperCase();

export function readTitle(outline: Outline): { id?: string; title?: string } {
  const heading = outline.sections[0]?.heading;
  // If the first heading names a known section, the file has no title.
  if (!heading || CRITERIA.test(heading) || STEP.test(heading)) return {};
  const [, id, name] = TITLES.map((pattern) => pattern.exec(heading)).find(Boolean) ?? [];
  return id ? { id: plainId(id), title: name || plainId(id) } : { title: heading.replace(/^Task ?: (?=\S)/i, '') };
}

/** The id that a folder such as `AB-012-add-login` starts with. */
export const leadingId = (name: string): string | undefined => new RegExp(`^${ID}`).exec(name)?.[0];

/** In a section with no list, each paragraph, quotation or piece of code is a criterion. */
function unlistedCriteria(outline: Outline, { blocks }: Section): string[] {
  return blocks
    .filter(({ type }) => type === 'paragraph' || type === 'blockquote' || type === 'code')
    .map((block) => outline.written(block))
    .filter((text) => !PLACEHOLDER.test(text));
}

export function readAcceptance(outline: Outline): string[] {
  const whole = ({ text, children }: OutlineItem): string => [text, children.map(whole).join('; ')].join(' ').trim();
  return outline.named(CRITERIA).flatMap((section) => {
    const listed = outline.items(section.blocks).map(whole).filter(Boolean);
    const criteria = listed.length > 0 ? listed : unlistedCriteria(outline, section);
    return criteria.map((text) => text.replace(new RegExp(`^\\**AC${DASH}?\\d+[*:.]+ (?:${DASH} )?`, 'i'), ''));
  });
}

/** If a section starts with "None", any ids below are only cross-references. */
const dependencySections = (outline: Outline): Section[] =>
  outline
    .named(/^(Dependencies|Depends on|Blocked by):?$/i)
    .filter(({ blocks }) => !/^None\b/i.test(outline.lines(blocks)[0] ?? ''));

/** The lines under "Dependencies" that are one name, perhaps with a remark. Each may be a task, or a package. */
export function readNamedDependencies(outline: Outline): string[] {
  return dependencySections(outline)
    .flatMap(({ blocks }) => outline.lines(blocks))
    .flatMap((line) => /^(?:\[\[)?([\w.-]+?)(?:\.md)?(?:\]\])?(?:$|:| [(\-–—])/.exec(line)?.[1] ?? []);
}

/** Ids in lower case count only with `anyCase`, as in a plain file "react-19" is a package and no task. */
export function readDependencies(outline: Outline, anyCase: boolean): string[] {
  const dependency = new RegExp(DEPENDENCY, 'i');
  return dependencySections(outline).flatMap(({ blocks }) => {
    const lines = blocks.flatMap((block) =>
      outline.lines([block]).filter((line) => block.type === 'list' || /^(Tasks?|Requires) ?:/i.test(line)),
    );
    const ids = lines.flatMap((line) => dependency.exec(line)?.[1]?.match(new RegExp(ID, 'gi')) ?? []);
    return ids.filter((id) => anyCase || /^[A-Z]{2}|^[A-Z]\W/.test(id)).map(plainId);
  });
}

function pathsIn(item: OutlineItem): string[] {
  const { text, children } = item;
  const quoted = /^(?:[^`]{0,20}:\** )?\**(`[^`]+`(?:(?:,| and|, and| \+| \/) `[^`]+`)*)/.exec(text)?.[1];
  if (quoted) return [...quoted.matchAll(/`([^`]+)`/g)].map(([, path = '']) => path.trim());
  // Markdown would read the stars of a glob as emphasis.
  const [word = '', ...comment] = (/^\*\*[^/]/.test(text) ? item.plain : text).split(' ');
  const path = word.replace(/[,:]$/, '');
  const isPath = /[/*]|\.\w/.test(path) || (comment.length === 0 && /^(?!none$)[\w-]+$/i.test(word));
  return isPath && !/^n\/a$/i.test(path) ? [path] : children.flatMap(pathsIn);
}

export function readScope(outline: Outline): string[] {
  return outline.named(/^File Scope:?$/i).flatMap(({ blocks }) => outline.items(blocks).flatMap(pathsIn));
}

export function readReviewLevel(outline: Outline, reporter: ProblemReporter): number | undefined {
  const levels = outline.sections
    .filter(({ heading }) => REVIEW_LEVEL.test(heading))
    .map(({ heading, blocks, line }) => {
      const stated = heading.replace(REVIEW_LEVEL, '').replace(/^\W+/, '') || (outline.lines(blocks)[0] ?? '');
      const level = /^[0-3](?![\d-]|\.\d)/.exec(stated)?.[0];
      return { line, level: level ?? reporter.refuse(line, 'give a review level of 0, 1, 2 or 3.') };
    });
  const other = levels.find(({ level }) => level !== levels[0]?.level);
  if (other) reporter.refuse(other.line, 'this is a second, different review level. Keep one.');
  return levels[0] && Number(levels[0].level);
}

export function readSteps(outline: Outline, reporter: ProblemReporter): ChecklistStep[] {
  const boxes = ({ blocks }: Section): string[] =>
    withDescendants(outline.items(blocks)).flatMap(({ isBox, text }) => (isBox && text ? [text] : []));
  const numbered = outline.sections.filter(({ heading }) => STEP.test(heading));
  // Taskplane's files write steps as level-3 headings. At another level, "Step 1" counts as a step only if it has
  // checkboxes.
  const depth = (numbered.find((section) => section.depth === 3) ?? numbered.find((step) => boxes(step).length))?.depth;
  const steps = numbered.filter((section) => section.depth === depth);
  for (const section of outline.sections) {
    const looksLikeStep = section.depth <= (depth ?? 6) && /^Step\b(?![- ]by)/i.test(section.heading);
    if (looksLikeStep && !(section.depth === depth && STEP.test(section.heading)) && boxes(section).length > 0)
      reporter.refuse(
        section.line,
        `"${clip(section.heading, 100)}" has boxes that would not be tracked. Write it as "### Step N: Name".`,
      );
  }
  return steps.map((section) => ({ title: STEP.exec(section.heading)?.[2] || section.heading, items: boxes(section) }));
}
