import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { withTemporaryFolder } from '../../workspace/files/folders.ts';
import { registrySettings } from './registry-logins.ts';

test.for<[name: string, text: string, shown: string | null]>([
  ['.bunfig.toml', 'registry = { url = "a", token = "made-up" }', 'registry = { url = "a", token = "" }'],
  ['.bundle/config', 'BUNDLE_GEMS__EXAMPLE__COM: "made-up"\nBUNDLE_PATH: "a"', '\nBUNDLE_PATH: "a"'],
  ['.config/pip/pip.conf', 'index-url = https://me:made-up@example.com', 'index-url = https://example.com'],
  ['.config/pypoetry/auth.toml', 'a = "made-up"', null],
  ['.m2/settings.xml', '<password>made-up</password>', null],
  ['.gradle/gradle.properties', 'gpr.key=made-up', null],
  ['.gradle/gradle.properties', 'org.gradle.jvmargs=-Xmx2g', 'org.gradle.jvmargs=-Xmx2g'],
])('setup without logins gets nothing secret of %s', ([name, text, shown]) =>
  withTemporaryFolder('test', async (HOME) => {
    const path = join(HOME, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    expect(registrySettings({ HOME })).toEqual([{ path, withoutLogins: shown, hasLogin: shown !== text }]);
  }),
);
