// Reads the versions of its tools that a project pins.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { parsePackage } from '../../workspace/files/package-json.ts';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { parseToml } from '../../workspace/files/toml.ts';

export interface Pin {
  tool: string;
  /** As they are written, in order of preference. */
  versions: string[];
  /** From the top of the repository. */
  file: string;
}

type PinReader = (text: string) => [tool: string, versions: string[]][];

/** Both become parts of paths and of messages, and an agent may have written them. */
const TOOL = /^[a-z][\w-]{0,40}$/;
const VERSION = /^[\w^~>=][\w.+*/@=-]{0,60}$/;
const OTHER_NAMES = new Map([
  ['nodejs', 'node'],
  ['golang', 'go'],
]);

const wordsByLine = (text: string): string[][] =>
  text.split('\n').map((line) => line.replace(/#.*/, '').split(/\s+/).filter(Boolean));

const ofOneTool =
  (tool: string): PinReader =>
  (text) => [[tool, wordsByLine(text).flat()]];

const MiseVersion = z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]);
const MiseVersions = z.union([z.array(MiseVersion), MiseVersion.transform((version) => [version])]).catch([]);
const MiseTools = z.record(z.string(), MiseVersions).catch({});
const mise: PinReader = (text) => Object.entries(MiseTools.parse(parseToml(text).tools));

/** Of two files in one folder that pin the same tool, the earlier counts. */
const READERS: Record<string, PinReader> = {
  'mise.toml': mise,
  '.mise.toml': mise,
  '.config/mise.toml': mise,
  '.tool-versions': (text) => wordsByLine(text).map(([tool = '', ...versions]) => [tool, versions]),
  '.nvmrc': ofOneTool('node'),
  '.node-version': ofOneTool('node'),
  '.python-version': ofOneTool('python'),
  '.ruby-version': ofOneTool('ruby'),
  '.go-version': ofOneTool('go'),
  '.java-version': ofOneTool('java'),
  '.sdkmanrc': (text) => wordsByLine(text.replaceAll('=', ' ')).map(([tool = '', ...versions]) => [tool, versions]),
  'package.json': (text) => (text.includes('"volta"') ? [['node', [parsePackage(text).volta.node ?? '']]] : []),
};

/** The pins that hold in a folder of a checkout. For each tool, that is the one in the nearest folder. */
export function readPins(checkout: string, folder = '.'): Pin[] {
  const pins = new Map<string, Pin>();
  for (let at = folder; ; at = dirname(at)) {
    for (const [name, read] of Object.entries(READERS)) {
      const file = join(at, name);
      if (!existsSync(join(checkout, file))) continue;
      for (const [written, listed] of read(readPlainFile(join(checkout, file)) ?? '')) {
        const tool = OTHER_NAMES.get(written) ?? written;
        const versions = listed.filter((version) => VERSION.test(version));
        if (TOOL.test(tool) && versions.length > 0 && !pins.has(tool)) pins.set(tool, { tool, versions, file });
      }
    }
    if (dirname(at) === at) return [...pins.values()];
  }
}
