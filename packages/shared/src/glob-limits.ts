// A glob is matched as a regular expression, which tries every way in which its wildcards could divide a path. These
// limits keep the ways few.
import { formatCount, INPUT_LIMITS } from './limits.ts';

const { globChars, globWildcards, globStarsInName, globAlternatives } = INPUT_LIMITS;

/** An escape, a character class, the start of a group, a run of stars, or any one sign. */
const TOKEN = /\\.|\[[^[\]/]+\]|[@+*?!]?\(|\*+(?!\()|./gs;

/** Of the costliest path through a glob's alternatives. */
interface Cost {
  wildcards: number;
  /** In the name that is being read. */
  stars: number;
  alternatives: number;
}

interface Group {
  opener: string;
  start: number;
  before: Cost;
  branches: Cost[];
}

const highest = (costs: Cost[], key: keyof Cost): number => Math.max(...costs.map((cost) => cost[key]));

/** Whether `+(…)` or `*(…)` can divide a name in only one way: it holds one class, or texts of which none starts another. */
function repeatsPlainly(inside: string): boolean {
  if (/^\[[^[\]/]+\]$/.test(inside)) return true;
  const texts = inside.split('|').sort();
  return !/[*?[{(\\]/.test(inside) && texts.every((text, place) => text && !texts[place + 1]?.startsWith(text));
}

function excessOf({ wildcards, stars, alternatives }: Cost): string | null {
  if (wildcards > globWildcards) return `may have at most ${globWildcards} stars and groups in a row`;
  if (stars > globStarsInName) return `may have at most ${globStarsInName} stars within one name`;
  return alternatives > globAlternatives ? `may stand for at most ${formatCount(globAlternatives)} alternatives` : null;
}

/** Why matching the glob could take too long, in words that follow its name. Null if it cannot. */
export function globCostProblem(glob: string): string | null {
  const open: Group[] = [];
  let cost: Cost = { wildcards: 0, stars: 0, alternatives: 1 };
  for (const { 0: token, index } of glob.matchAll(TOKEN)) {
    const group = open.at(-1);
    const [separator, closer] = group?.opener === '{' ? ',}' : '|)';
    if (token === '{' || /^[@+*?!]?\($/.test(token)) {
      // A negation or a repetition matches texts of any length, as a star does.
      cost = { ...cost, stars: cost.stars + Number(/^[!*+]/.test(token)) };
      open.push({ opener: token, start: index + token.length, before: cost, branches: [] });
    } else if (group && token === separator) {
      group.branches.push(cost);
      cost = group.before;
    } else if (group && token === closer) {
      open.pop();
      if (/^[+*]/.test(group.opener) && !repeatsPlainly(glob.slice(group.start, index)))
        return 'may repeat with +(…) or *(…) only one character class, or plain texts of which none starts another';
      const branches = [...group.branches, cost, ...(group.opener === '?(' ? [group.before] : [])];
      cost = {
        wildcards: highest(branches, 'wildcards') + Number(branches.length > 1 || group.opener.length > 1),
        stars: highest(branches, 'stars'),
        alternatives: branches.reduce((sum, { alternatives }) => sum + alternatives, 0),
      };
    } else if (token.startsWith('*')) cost = { ...cost, wildcards: cost.wildcards + 1, stars: cost.stars + 1 };
    else if (token === '/') cost = { ...cost, stars: 0 };
    const problem = excessOf(cost);
    if (problem) return problem;
  }
  return null;
}

export const globProblem = (glob: string): string | null =>
  glob.length > globChars ? `may be at most ${formatCount(globChars)} characters long` : globCostProblem(glob);
