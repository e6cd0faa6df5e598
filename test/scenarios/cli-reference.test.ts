// The JSON Schema files and the reference tables in docs/ come from the code. `npm run generate` rewrites them.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { ConfigFile, DEFAULT_RUN_SETTINGS, MachineKeys, RunSettings, RunSettingsLayer } from '@countersign/shared';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { Cli } from '../../apps/server/src/cli/context.ts';
import { createProgram } from '../../apps/server/src/cli/program.ts';
import { parseConfig, parseRepositoryFile } from '../../apps/server/src/settings/files.ts';
import { bare } from '../../apps/server/src/settings/schema-walk.ts';
import { parseTaskFile } from '../../apps/server/src/task-files/task-file.ts';

const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
const read = (file: string) => readFileSync(pathOf(file), 'utf8');
const code = (text: string) => `\`${text}\``;
const prose = (text: string) => text.replace(/^./, (letter) => letter.toUpperCase()).replace(/(?<=[^.])$/, '.');

function table(headings: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(line)].join('\n');
}

/** The page, with each `<!-- name -->` … `<!-- /name -->` filled in. */
function filled(file: string, parts: Record<string, string>) {
  return Object.entries(parts).reduce((page, [name, text]) => {
    const part = new RegExp(`<!-- ${name} -->.*<!-- /${name} -->`, 's');
    expect(page).toMatch(part);
    return page.replace(part, () => `<!-- ${name} -->\n${text}\n<!-- /${name} -->`);
  }, read(file));
}

/** Says what zod's preprocessing accepts too, so that an editor flags nothing that Countersign reads. */
function jsonSchema(schema: z.ZodType, title: string) {
  const json = z.toJSONSchema(schema.meta({ title }), {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema: node }) {
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      if (!(zodSchema instanceof z.ZodPipe)) return;
      if (node.type === 'string') Object.assign(node, { type: ['string', 'number', 'boolean'] });
      if (node.type !== 'array') return;
      node.anyOf = [node.items as object, { type: 'array', items: node.items }];
      delete node.type;
      delete node.items;
    },
  });
  return `${JSON.stringify(json, null, 2)}\n`;
}

function settingRows(schema: z.core.$ZodType, key: string, fallback: unknown): string[][] {
  const type = bare(schema);
  const inner = type instanceof z.ZodRecord ? type.valueType : type instanceof z.ZodArray ? type.element : type;
  const within = bare(inner);
  const choices = within instanceof z.ZodEnum ? `One of ${within.options.map(String).map(code).join(', ')}.` : '';
  const meaning = [z.globalRegistry.get(schema)?.description, choices].filter(Boolean).join(' ');
  if (!(within instanceof z.ZodObject)) {
    const shown = typeof fallback === 'string' ? fallback : JSON.stringify(fallback)?.replaceAll(',', ', ');
    return [[code(key), shown ? code(shown) : '', meaning]];
  }
  const prefix = type instanceof z.ZodRecord ? `${key}.<name>` : type instanceof z.ZodArray ? `${key}[]` : key;
  const fields = Object.entries<z.ZodType>(within.shape).flatMap(([name, field]) => {
    const value = (fallback as Record<string, unknown> | undefined)?.[name] ?? field.safeParse(undefined).data;
    const isNull = (fallback as Record<string, unknown> | undefined)?.[name] === null;
    return settingRows(field, prefix ? `${prefix}.${name}` : name, isNull ? null : value);
  });
  return meaning ? [[code(key), '', meaning], ...fields] : fields;
}

function commandReference(command: Command, parents: string[]): string[] {
  const names = [...parents, command.name()];
  if (command.commands.length > 0) return command.commands.flatMap((each) => commandReference(each, names));
  const help = command.createHelp();
  const usage = command.registeredArguments.map((argument) =>
    argument.required ? `<${argument.name()}>` : `[${argument.name()}]`,
  );
  const rows = [
    ...command.registeredArguments
      .filter((argument) => argument.name() !== 'run')
      .map((argument) => [code(argument.name()), prose(help.argumentDescription(argument))]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => [
        code(option.flags),
        `${option.mandatory ? 'Required. ' : ''}${prose(help.optionDescription(option))}`,
      ]),
  ].filter(([flag, text]) => !COMMON_FLAGS.includes(flag) || text.startsWith('Required'));
  const heading = `### ${code([...names.slice(1), ...usage].join(' '))}\n\n${prose(command.description())}`;
  return [rows.length > 0 ? `${heading}\n\n${table(['Argument', 'Meaning'], rows)}` : heading];
}

/** The page explains these once. */
const COMMON_FLAGS = ['--reason <text>', '--request-id <text>'].map(code);

test('the JSON Schema files are current', async () => {
  await expect(jsonSchema(ConfigFile, "Countersign's config.yaml")).toMatchFileSnapshot(pathOf('schema/config.json'));
  await expect(jsonSchema(RunSettingsLayer, "A repository's countersign.yaml")).toMatchFileSnapshot(
    pathOf('schema/countersign.json'),
  );
});

test('the tables of settings are current', async () => {
  const headings = ['Key', 'Default', 'Meaning'];
  const page = filled('docs/settings.md', {
    machine: table(headings, settingRows(MachineKeys, '', undefined)),
    run: table(headings, settingRows(RunSettings, '', DEFAULT_RUN_SETTINGS)),
  });
  await expect(page).toMatchFileSnapshot(pathOf('docs/settings.md'));
});

test('the list of commands is current', async () => {
  const commands = commandReference(createProgram(new Cli({})), []).join('\n\n');
  await expect(filled('docs/command-line.md', { commands })).toMatchFileSnapshot(pathOf('docs/command-line.md'));
});

test('the examples in the docs are read as they say', () => {
  const examples = (file: string, language: string) =>
    [...read(file).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text);
  const [machine, repository] = examples('docs/settings.md', 'yaml');
  expect(parseConfig('config.yaml', machine, [], {}).config.machine.tiers.standard).toEqual(['sonnet']);
  expect(parseRepositoryFile('countersign.yaml', repository).setup).toEqual(['npm ci']);
  expect(examples('docs/task-files.md', 'markdown').map((text) => parseTaskFile('task.md', text))).toMatchObject([
    { mode: 'direct', after: ['invoice-totals'], acceptance: { length: 2 }, warnings: [] },
    { id: 'INV-012', mode: 'checklist', after: ['INV-003'], steps: { length: 2 }, warnings: [] },
  ]);
});
