// Parsing is costly for each token, and aliases can make a small text stand for a huge one.
import { formatBytes, formatCount, INPUT_LIMITS } from '@countersign/shared';
import { CST, type Document, isAlias, isCollection, isPair, isScalar, Lexer } from 'yaml';

const { yamlBytes, yamlLines, yamlTokens, yamlAliases, yamlExpandedBytes } = INPUT_LIMITS;

const UNCOUNTED = ['space', 'newline', 'comment', 'doc-mode', 'scalar'];

/** Which limit a text is past, in words that follow its name. It is only split into tokens, which takes linear time. */
export function excessOfYamlText(text: string): string | null {
  if (Buffer.byteLength(text) > yamlBytes) return `is larger than the limit of ${formatBytes(yamlBytes)}`;
  if (text.split('\n', yamlLines + 1).length > yamlLines)
    return `has more than the limit of ${formatCount(yamlLines)} lines`;
  let [tokens, aliases, isPlain] = [0, 0, false];
  for (const token of new Lexer().lex(text)) {
    // The mark `scalar` says that the next token is text, whatever it starts with.
    const type: string | null = isPlain ? null : CST.tokenType(token);
    isPlain = type === 'scalar';
    if (type === 'alias' && ++aliases > yamlAliases) return `has more than the limit of ${yamlAliases} aliases`;
    if (!UNCOUNTED.includes(type ?? '') && ++tokens > yamlTokens)
      return `has more than the limit of ${formatCount(yamlTokens)} keys, values and marks`;
  }
  return null;
}

/** Says so if the document would be too large with its aliases written out. None of them may contain itself. */
export function excessOfAliases(document: Document): string | null {
  const sizes = new Map<unknown, number>();
  const measure = (node: unknown): number => {
    if (isAlias(node)) return sizeOf(node.resolve(document));
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (isCollection(node)) return node.items.reduce<number>((sum, item) => sum + sizeOf(item), 2);
    return isScalar(node) ? String(node.value).length + 2 : 0;
  };
  const sizeOf = (node: unknown): number => {
    if (!sizes.has(node)) sizes.set(node, measure(node));
    return sizes.get(node) ?? 0;
  };
  return sizeOf(document.contents) > yamlExpandedBytes
    ? `has aliases that expand to more than the limit of ${formatBytes(yamlExpandedBytes)}`
    : null;
}
