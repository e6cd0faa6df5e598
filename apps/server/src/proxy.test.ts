import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { openProxy } from '../../../test/support/proxy.ts';
import { fetchThroughProxy } from './proxy.ts';

test('requests go through the proxy of their scheme, with its login, unless NO_PROXY names the host', async () => {
  const { address, requests } = await openProxy();
  const env = { HTTPS_PROXY: `me:p%40ss@${address}`, http_proxy: `http://${address}` };
  await expect(fetchThroughProxy(env)('https://127.0.0.1:9443/hook', {})).rejects.toThrow();
  expect(await (await fetchThroughProxy(env)('http://hooks.invalid/hook', {})).text()).toBe('proxied');
  expect(requests).toEqual([`CONNECT 127.0.0.1:9443 Basic ${btoa('me:p@ss')}`, 'GET http://hooks.invalid/hook']);

  const target = createServer((_, response) => response.end('direct'));
  await once(target.listen(0, '127.0.0.1').unref(), 'listening');
  const host = `127.0.0.1:${(target.address() as AddressInfo).port}`;
  expect(await (await fetchThroughProxy(env)(`http://${host}`, {})).text()).toBe('direct');
  await expect(fetchThroughProxy({ ...env, NO_PROXY: '.example, 127.0.0.1' })(`https://${host}`, {})).rejects.toThrow();
  expect(requests).toHaveLength(2);
});

test('a proxy that cannot be used is named by its variable, and not by its address', async () => {
  await expect(fetchThroughProxy({ HTTPS_PROXY: 'ftp://me:key@127.0.0.1' })('https://127.0.0.1', {})).rejects.toThrow(
    /^HTTPS_PROXY is not the http or https address of a proxy$/,
  );
});
