import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SOURCES = ['apps/server/src', 'apps/web/src', 'packages/shared/src'];

test('no exported type name stands for more than one type', () => {
  const places = new Map<string, string[]>();
  for (const source of SOURCES) {
    const folder = fileURLToPath(new URL(`../../${source}/`, import.meta.url));
    for (const file of readdirSync(folder, { recursive: true }).filter((name) => /\.tsx?$/.test(name)))
      for (const [, name] of readFileSync(folder + file, 'utf8').matchAll(
        /^export (?:abstract )?(?:type|interface|class) (\w+)/gm,
      ))
        places.set(name, [...(places.get(name) ?? []), `${source}/${file}`]);
  }
  expect(places.size).toBeGreaterThan(100);
  expect([...places].filter(([, files]) => files.length > 1)).toEqual([]);
});
