// GitHub's own OpenAPI description, as the judge of every request to the stand-in and every reply from it.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

// biome-ignore lint/suspicious/noExplicitAny: the description is some thousand schemas of every shape.
type Json = any;

const FILE = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
const DOCUMENT: Json = JSON.parse(readFileSync(FILE, 'utf8'));

const SAMPLES: Record<string, unknown> = {
  uri: 'https://github.example/',
  'date-time': '2026-01-01T00:00:00Z',
  email: 'someone@example.invalid',
  string: 'text',
  integer: 1,
  number: 1,
  boolean: false,
};

function resolved(node: Json): Json {
  const path: string[] | undefined = node?.$ref?.split('/').slice(1);
  return path ? resolved(path.reduce((parent, key) => parent[key], DOCUMENT)) : node;
}

const ajv = new Ajv({
  strict: false,
  inlineRefs: false,
  validateSchema: false,
  logger: false,
  code: { optimize: false },
});
addFormats.default(ajv);

/** Each named schema is compiled once, and only if something needs it. */
function shared({ $ref }: Json): Json {
  const name = $ref.split('/').at(-1);
  if (!ajv.schemas[name]) ajv.addSchema(asJsonSchema(resolved({ $ref })), name);
  return { $ref: name };
}

/** OpenAPI 3.0 has `nullable` beside anything, where JSON Schema has no such word. */
function asJsonSchema(node: Json): Json {
  if (Array.isArray(node)) return node.map(asJsonSchema);
  if (typeof node !== 'object' || node === null) return node;
  if (node.$ref) return shared(node);
  const { nullable, example: _, ...rest } = node;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, asJsonSchema(value)]));
  return nullable ? { anyOf: [{ type: 'null' }, schema] } : schema;
}

const validators = new Map<Json, ReturnType<Ajv['compile']>>();

function check(what: string, schema: Json, value: unknown) {
  const key = schema.$ref ?? schema;
  const validate = validators.get(key) ?? ajv.compile(asJsonSchema(schema));
  validators.set(key, validate);
  if (!validate(value)) throw new Error(`${what} breaks GitHub's description: ${ajv.errorsText(validate.errors)}`);
}

/** `given`, with whatever else the schema requires. */
function completed(node: Json, given: Json): Json {
  const schema = resolved(node);
  if (given === null || (given === undefined && schema.nullable)) return null;
  const variants: Json[] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  const isExact = (each: Json) => `${resolved(each).required?.toSorted()}` === `${Object.keys(given ?? {}).sort()}`;
  const variant = variants.find(isExact) ?? variants[0];
  if (variant) return completed(variant, given);
  if (schema.type === 'array') return (given ?? []).map((item: Json) => completed(schema.items, item));
  if (schema.type !== 'object') return given ?? schema.enum?.[0] ?? SAMPLES[schema.format] ?? SAMPLES[schema.type];
  const keys = new Set<string>([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries([...keys].map((key) => [key, completed(schema.properties?.[key] ?? {}, given?.[key])]));
}

const jsonSchemaOf = (holder: Json): Json => resolved(holder)?.content?.['application/json']?.schema;

export class Operation {
  readonly id: string;
  readonly #pattern: RegExp;

  constructor(
    private readonly method: string,
    path: string,
    private readonly definition: Json,
  ) {
    this.id = definition.operationId;
    this.#pattern = new RegExp(`^${path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
  }

  static named(ids: string[]): Operation[] {
    return Object.entries<Json>(DOCUMENT.paths).flatMap(([path, methods]) =>
      Object.entries<Json>(methods)
        .filter(([, { operationId }]) => ids.includes(operationId))
        .map(([method, definition]) => new Operation(method.toUpperCase(), path, definition)),
    );
  }

  serves(method: string | undefined, path: string) {
    return method === this.method && this.#pattern.test(path);
  }

  /** Gives the parameters of path, query and body together. Throws for any that is unknown or unfit. */
  readRequest(path: string, query: URLSearchParams, body: string): Record<string, Json> {
    const inPath = Object.entries(this.#pattern.exec(path)?.groups ?? {});
    const given = [...inPath.map(([name, text]) => [name, decodeURIComponent(text)]), ...query];
    const parameters = given.map(([name, text]) => {
      const schema = this.definition.parameters.map(resolved).find((each: Json) => each.name === name)?.schema;
      if (!schema) throw new Error(`${this.id} has no parameter "${name}".`);
      const value = schema.type === 'integer' ? Number(text) : text;
      check(`The parameter "${name}" of ${this.id}`, schema, value);
      return [name, value];
    });
    const fields = JSON.parse(body || '{}');
    const schema = resolved(jsonSchemaOf(this.definition.requestBody));
    if (schema) check(`The request of ${this.id}`, schema, fields);
    const known = (schema?.oneOf?.[0] ?? schema)?.properties ?? {};
    const unknown = Object.keys(fields).filter((name) => !known[name]);
    if (unknown.length > 0) throw new Error(`${this.id} has no field ${unknown.join(', ')}.`);
    return { ...Object.fromEntries(parameters), ...fields };
  }

  /** Errors that any operation may give, such as a 502 or a rate limit, are described once for all. */
  writeReply(status: number, given: unknown): string {
    const response = this.definition.responses[status];
    if (!response && status < 400) throw new Error(`${this.id} never answers ${status}.`);
    const schema = jsonSchemaOf(response) ?? (status >= 400 && DOCUMENT.components.schemas['basic-error']);
    if (!schema) return '';
    const reply = completed(schema, given);
    check(`The reply of ${this.id}`, schema, reply);
    return JSON.stringify(reply);
  }
}
