import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { code, prose, table, verbatim } from './escaped-markdown.ts';

const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
const parse = (text) => flatten(fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
const structure = (nodes) => nodes.flatMap(({ type }) => (type === 'text' || type === 'inlineCode' ? [] : type));

const PIECES = [
  ...'`\\|*_~<>[]()!#@$&:;.-+="\' \n\r\t\u202e',
  ...['``', '```', '1.', '1)', '---', '[ ]', '[^1]', 'word', 'GH-12', '#12', '@all', ':tada:', '&#64;', '\u001b[31m'],
  ...['<img src=x>', '<!--', '![a](b)', 'https://example.org', 'www.example.org', 'www.1', 'a@example.org'],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''));

test('no text makes structure, a link, a mention or a reference of its own', () => {
  const page = (a, b) =>
    [
      `# ${prose(`${a} title`)}`,
      `- ${prose(`${a} item`)}\n- ${code(`x${b}`)} **Met**: ${prose(b)}`,
      table(['A', 'B'], [[code(a), code(b)]]).join('\n'),
      verbatim(a),
      'The end.',
    ].join('\n\n');
  const plain = structure(parse(page('a', 'b')));
  const property = fc.property(hostile, hostile, (one, other) => {
    const nodes = parse(page(one, other));
    expect(structure(nodes)).toEqual(plain);
    for (const { type, value } of nodes)
      if (type === 'text') expect(value).not.toMatch(/[@#$]|GH-\d|:\w+:|\p{Cc}|\u202e/u);
  });
  fc.assert(property, { numRuns: 300 });
});

test('plain sentences and their code stay as they are', () => {
  const sentence = "It doesn't round (see `total()`), so a well-known case fails: cents are lost!";
  expect(prose(sentence)).toBe(sentence);
  expect(prose('Ask @sam about #12, or see https://example.org.')).toBe(
    'Ask `@sam` about `#12`, or see `https://example.org`.',
  );
});
