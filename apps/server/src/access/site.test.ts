import { expect, test } from 'vitest';
import { siteCheck } from './site.ts';

const LOCAL = { host: '127.0.0.1', publicUrl: null };
const PROXIED = { host: '127.0.0.1', publicUrl: 'https://runs.example.org' };
const EVERYWHERE = { host: '::', publicUrl: null };
const localAddress = '::ffff:192.0.2.7';

test.each([
  [LOCAL, '127.0.0.1:4717', undefined],
  [LOCAL, 'LocalHost:9000', 'http://localhost:9000'],
  [LOCAL, '[::1]:4717', 'http://[::1]:4717'],
  [PROXIED, 'runs.example.org', 'https://runs.example.org'],
  [PROXIED, '127.0.0.1:4717', 'https://runs.example.org'],
  [EVERYWHERE, '192.0.2.7:4717', 'http://192.0.2.7:4717'],
])('%o lets in Host %s with Origin %s', (site, host, origin) => {
  expect(() => siteCheck(site)({ host, origin, localAddress })).not.toThrow();
});

test.each([
  [LOCAL, undefined, undefined, 'Host'],
  [LOCAL, 'runs.example.org', undefined, 'Host'],
  [LOCAL, 'localhost.example.org', undefined, 'Host'],
  [LOCAL, 'example.org@localhost', undefined, 'Host'],
  [EVERYWHERE, '192.0.2.8', undefined, 'Host'],
  [LOCAL, '127.0.0.1:4717', 'http://127.0.0.1:3000', 'Origin'],
  [LOCAL, '127.0.0.1:4717', 'null', 'Origin'],
  [PROXIED, 'runs.example.org', 'https://runs.example.org.example.com', 'Origin'],
  [PROXIED, 'runs.example.org', 'http://runs.example.org', 'Origin'],
])('%o turns away Host %s with Origin %s', (site, host, origin, header) => {
  expect(() => siteCheck(site)({ host, origin, localAddress })).toThrow(`The ${header} `);
});
