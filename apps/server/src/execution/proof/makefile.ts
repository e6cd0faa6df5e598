// Finds what a Makefile says about tests. What it says about building the product is left alone.
import { type Region, scanForRegions } from './regions.ts';
import type { SourceLines } from './source.ts';

export const MAKEFILE = /(^|\/)((GNUm|[Mm])akefile|[^/]+\.mk)$/;

const VARIABLE = /^(?:(?:export|override)\s+)*([\w.-]+)\s*[:?+!]*=/;
const RULE = /^([^\s:=#][^:=#]*)::?(?!=)/;
/** These change what every recipe does. */
const GLOBAL = /^(SHELL|MAKEFLAGS|\.(IGNORE|SHELLFLAGS|ONESHELL))$/;
const BUILDS_THE_PRODUCT =
  /^(all|build|compile|install|deps|dist)$|[.%$/]|SRC|SOURCE|OBJ|LIB|HEADER|INC|^(C|CXX|CPP|LD)FLAGS$/;

/** The rules and variables that have one of these names. */
export function makefileRegions(source: SourceLines, names: ReadonlySet<string>): Region[] {
  const { lines } = source;
  const isAboutTests = (name: string): boolean =>
    GLOBAL.test(name) || (names.has(name) && (/test/i.test(name) || !BUILDS_THE_PRODUCT.test(name)));
  return scanForRegions(source, (start) => {
    const line = lines[start] ?? '';
    const variable = VARIABLE.exec(line)?.[1];
    const defined = variable ? [variable] : (RULE.exec(line)?.[1]?.trim().split(/\s+/) ?? []);
    if (!defined.some(isAboutTests)) return null;
    let end = start + 1;
    for (let index = end; index < lines.length; index++) {
      if (/\\\r?\n$/.test(lines[index - 1] ?? '') || (!variable && lines[index]?.startsWith('\t'))) end = index + 1;
      else if (!/^\s*(#|$)/.test(lines[index] ?? '')) break;
    }
    return {
      key: `${variable ? 'variable' : 'rule'} ${defined.join(' ')}`,
      start,
      end,
      holdsTests: true,
      isMovable: true,
    };
  });
}
