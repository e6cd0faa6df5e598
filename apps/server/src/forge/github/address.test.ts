import { expect, test } from 'vitest';
import { isOnSite, parseRemote, siteOf } from './address.ts';

test.each([
  'https://github.com/acme/ledger.js.git',
  'https://user:secret@GitHub.com:443/acme/ledger.js/',
  'git@github.com:acme/ledger.js.git',
  'ssh://git@github.com:22/acme/ledger.js',
])('%s names its repository', (url) => {
  expect(parseRemote(url)).toMatchObject({ host: 'github.com', owner: 'acme', name: 'ledger.js' });
});

test.each(['/srv/acme/ledger.git', '../ledger', 'file:///acme/ledger', 'https://host/a/b/c', 'https://host/acme/..'])(
  '%s names none',
  (url) => expect(parseRemote(url)).toBeNull(),
);

test.each([
  ['https://api.github.com', 'https://github.com/'],
  ['https://api.acme.ghe.com/', 'https://acme.ghe.com/'],
  ['https://api.example.org:8443/api/v3', 'https://api.example.org:8443/'],
])('the API %s belongs to %s', (api, site) => expect(siteOf(api).href).toBe(site));

test.each([
  ['https://github.com/a/b', true],
  ['ssh://git@ssh.github.com:443/a/b', true],
  ['work:a/b', true],
  ['git@github.com-work:a/b', true],
  ['git@git.example.org:a/b', false],
  ['https://github.com-work.example.org/a/b', false],
])('whether %s is on github.com is %s', (url, expected) => {
  const address = parseRemote(url);
  expect(address && isOnSite(address, siteOf('https://api.github.com'))).toBe(expected);
});
