// Whoever hands an issue over has read the forge's page, not its source. What the page hides reaches no agent.
import { stripEscapes } from '@countersign/shared/wording';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

/** Comments, and the other markup that a browser takes for one. */
const HTML_COMMENT = /<!--.*?(?:-->|$)|<[!?][^>]*>?/gs;
const HTML_TAG = /<([a-z][^\s/>]*)((?:"[^"]*"|'[^']*'|[^"'<>])*)>/gi;
const ADDRESS_ATTRIBUTE = /\s(?:href|src)=(?:"[^"\s]*"|'[^'\s]*')/gi;
/** Emoji and some scripts need one or two such characters in a row. More can spell a text, as tag characters do. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}{3,}|[\u{E0000}-\u{E0FFF}]/gu;

export const visibleText = (text: string): string => stripEscapes(text).replace(INVISIBLE, '');

const visibleHtml = (html: string): string =>
  html
    .replace(HTML_COMMENT, '')
    .replace(HTML_TAG, (_, name: string, rest: string) => `<${name}${rest.match(ADDRESS_ATTRIBUTE)?.join('') ?? ''}>`);

const childrenOf = (node: Nodes): Nodes[] => ('children' in node ? node.children : []);
const rangeOf = ({ position }: Nodes): [number, number] => [position?.start.offset ?? 0, position?.end.offset ?? 0];

const referencesIn = (node: Nodes): string[] => [
  ...('referenceType' in node ? [node.identifier] : []),
  ...childrenOf(node).flatMap(referencesIn),
];

export function visibleMarkdown(markdown: string): string {
  const root = fromMarkdown(markdown);
  const references = new Set(referencesIn(root));

  function withVisibleChildren(node: Nodes): string {
    let [from, end] = rangeOf(node);
    let text = '';
    for (const child of childrenOf(node)) {
      text += markdown.slice(from, rangeOf(child)[0]) + visible(child);
      from = rangeOf(child)[1];
    }
    return text + markdown.slice(from, end);
  }

  function visible(node: Nodes): string {
    if (node.type === 'link' && node.title) return `[${node.children.map(visible).join('')}](${node.url})`;
    const text = withVisibleChildren(node);
    switch (node.type) {
      case 'html':
        return visibleHtml(text);
      case 'definition':
        return references.has(node.identifier) ? `[${node.label}]: ${node.url}` : '';
      case 'image':
        return `![](${node.url})`;
      case 'imageReference':
        return `![][${node.label}]`;
      case 'code':
        return node.meta ? text.replace(/^([`~]+\s*\S+).*/, '$1') : text;
      case 'paragraph': {
        // This parser knows no footnotes. GitHub shows only those that are referred to.
        const footnote = /^(\[\^[^\]]+\]):/.exec(text)?.[1];
        return footnote && markdown.indexOf(footnote) === markdown.lastIndexOf(footnote) ? '' : text;
      }
      default:
        return text;
    }
  }

  // Last, as an invisible character can decide whether a line opens code, in which everything shows.
  return visibleText(visible(root));
}
