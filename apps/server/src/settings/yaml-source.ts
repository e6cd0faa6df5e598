import { INPUT_LIMITS } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { Refusal } from '../core/model/refusal.ts';
import { excessOfValue } from './json-limits.ts';
import { listMessages, type Problem, problemsOf } from './problems.ts';
import { type KeyPath, matchSpelling } from './schema-walk.ts';
import { excessOfAliases, excessOfYamlText } from './yaml-limits.ts';

const MAX_DEPTH = INPUT_LIMITS.yamlNesting;
/** The mark comes before the look behind, which would otherwise be tried at every space. */
const PASTED = /[–—−•*+](?<=^[ \u00a0]*.)(?=[ \u00a0]+\S)|\u00a0/gm;

/**
 * Replaces pasted bullets and no-break spaces with `-` and spaces, as YAML would read them as text. Quoted and block
 * strings are left as they are.
 */
export function withPlainMarks(text: string): string {
  if (text.search(PASTED) < 0) return text;
  const literal: number[][] = [];
  visit(parseDocument(text, { prettyErrors: false, uniqueKeys: false }), {
    Scalar(_, { type, range }) {
      if (type !== 'PLAIN' && range) literal.push(range);
    },
  });
  literal.sort(([a = 0], [b = 0]) => b - a);
  return text.replace(PASTED, (mark, at: number) => {
    while ((literal.at(-1)?.[1] ?? Infinity) <= at) literal.pop();
    if ((literal.at(-1)?.[0] ?? Infinity) <= at) return mark;
    return mark === '\u00a0' ? ' ' : '-';
  });
}

/** A parsed YAML text that can say on which line each key stands. */
export class YamlSource {
  /** The keys at the top that have no value, and so are not in `value`. */
  readonly emptyKeys: string[] = [];
  readonly value: unknown;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  /** `linesBefore` is for YAML within another file. */
  constructor(
    readonly file: string,
    text: string,
    readonly linesBefore = 0,
  ) {
    try {
      this.#refuseExcess(excessOfYamlText(text));
      const plain = withPlainMarks(text);
      if (plain !== text) this.#refuseExcess(excessOfYamlText(plain));
      this.#document = parseDocument(plain, {
        lineCounter: this.#lines,
        merge: true,
        prettyErrors: false,
        stringKeys: true,
        // The parser would compare each key with every other.
        uniqueKeys: false,
      });
      this.#validate(text);
      this.#refuseExcess(excessOfAliases(this.#document));
      this.value = this.#document.toJS({ maxAliasCount: INPUT_LIMITS.yamlAliases }) ?? {};
      this.#refuseExcess(excessOfValue(this.value));
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal('invalid', `${file}: cannot be read as YAML. ${(error as Error).message}.`);
    }
  }

  /** `reword` may say a problem in better words. */
  parse<T>(schema: z.ZodType<T>, value = this.value, reword?: (problem: Problem) => Problem): T {
    const input = matchSpelling(value, schema);
    const result = schema.safeParse(input);
    if (result.success) return result.data;
    throw this.refusal(problemsOf(result.error, schema, input), reword);
  }

  refusal(problems: Problem[], reword = (problem: Problem): Problem => problem): Refusal {
    const describe = ({ path, message }: Problem): string => `${this.place(path)}: ${message}`;
    return new Refusal(
      'invalid',
      listMessages(problems, (problem) => describe(reword(problem))),
    );
  }

  /** `file:line` of the key, or of the nearest key above it that is written out. */
  place(path: KeyPath): string {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const step of path) {
      const pairs = isMap(node) ? node.items : [];
      const pair =
        pairs.find(({ key }) => String(key) === step) ??
        pairs.find(({ key }) => String(key).toLowerCase() === String(step).toLowerCase());
      const item = isSeq(node) ? node.items[Number(step)] : pair?.key;
      if (!isNode(item)) break;
      offset = item.range?.[0] ?? offset;
      node = pair ? pair.value : item;
    }
    return this.#at(offset);
  }

  #refuseExcess(excess: string | null): void {
    if (excess) throw new Refusal('invalid', `${this.file}:${this.linesBefore + 1}: the YAML ${excess}.`);
  }

  #at(offset: number): string {
    return `${this.file}:${Math.max(1, this.#lines.linePos(offset).line) + this.linesBefore}`;
  }

  #validate(text: string): void {
    const refuse = (offset: number | undefined, message: string): never => {
      throw new Refusal('invalid', `${this.#at(offset ?? 0)}: ${message}`);
    };
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    if (fault?.code === 'MULTIPLE_DOCS') refuse(fault.pos[0], 'a second document starts here. Remove the "---".');
    if (fault && text.startsWith('```', fault.pos[0])) refuse(fault.pos[0], 'remove the code fence, "```".');
    if (fault) refuse(fault.pos[0], `not valid YAML. ${clip(fault.message, 300)}.`);
    visit(this.#document, {
      Collection(_, node, above) {
        if (above.length > 2 * MAX_DEPTH) refuse(node.range?.[0], `nested more than ${MAX_DEPTH} levels deep.`);
        const keys = new Set<string>();
        for (const { key } of isMap(node) ? node.items : []) {
          if (!isScalar(key) || typeof key.value !== 'string') continue;
          if (keys.has(key.value)) refuse(key.range?.[0], 'not valid YAML. Map keys must be unique.');
          keys.add(key.value);
        }
      },
      Alias: (_, alias, above) => {
        const target = alias.resolve(this.#document);
        if (!target) refuse(alias.range?.[0], `YAML reads *${clip(alias.source, 60)} as an alias. Put it in quotes.`);
        else if (above.includes(target)) refuse(alias.range?.[0], `the alias *${alias.source} contains itself.`);
      },
      // Drop a key with no value, as when all its entries are commented out. Only a written `null` means null.
      Pair: (_, { key, value }, above) => {
        if (!isScalar(value) || value.value !== null || value.source !== '') return undefined;
        if (above.at(-1) === this.#document.contents) this.emptyKeys.push(String(key));
        return visit.REMOVE;
      },
    });
  }
}
