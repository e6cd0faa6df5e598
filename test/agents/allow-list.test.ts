// Each real CLI behind the allow-list. The user's own proxy passes on only what is for the model, so nothing leaves.
import type { LookupFunction } from 'node:net';
import { NetworkSettings } from '@countersign/shared';
import { RequestError, Server } from 'proxy-chain';
import { describe, expect, onTestFinished } from 'vitest';
import { fetching, fetchingByProxy, openSite } from '../support/site.ts';
import { CLIS, pinnedAgent } from './clis.ts';
import { test } from './rig.ts';

const REMOTE = 'model.test';
const toLoopback: LookupFunction = (_name, { all }, answer) =>
  setImmediate(() => (all ? answer(null, [{ address: '127.0.0.1', family: 4 }]) : answer(null, '127.0.0.1', 4)));

async function openUsersProxy() {
  const asked: string[] = [];
  const proxy = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction({ hostname }) {
      asked.push(hostname);
      if (hostname !== REMOTE) throw new RequestError('No test leaves this machine.', 403);
      return { dnsLookup: toLoopback as never };
    },
  });
  await proxy.listen();
  onTestFinished(() => proxy.close(true));
  return { url: `http://127.0.0.1:${proxy.port}`, asked };
}

describe.each(CLIS)('%s, behind the allow-list', (cli) => {
  test.for(['127.0.0.1', REMOTE])(
    'finishes a task with its model at %s, which nobody listed',
    async (host, { rig }) => {
      const [proxy, listed, other] = [
        await openUsersProxy(),
        await openSite(onTestFinished),
        await openSite(onTestFinished),
      ];
      Object.assign(rig.world.env, { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url });
      rig.network = NetworkSettings.parse({ allow: listed.address });
      const tries = [listed, other].flatMap(({ address }) => [fetching(address, '/'), fetchingByProxy(address, '/')]);
      await rig.open(cli, { 'try.sh': `${tries.join('\n')}\ntrue\n` });
      rig.agent = pinnedAgent(cli, rig.userHome, rig.model.url.replace('127.0.0.1', host));

      const result = await rig.call([
        { write: { path: 'hello.txt', content: 'hello\n' } },
        { shell: 'sh try.sh' },
        { say: 'Done.' },
      ]);
      expect(result).toMatchObject({ exit: 'completed', answer: 'Done.', commit: { status: 'committed' } });
      expect(rig.world.repo.read(result.commit.head, 'hello.txt')).toBe('hello');
      expect([listed.paths, other.paths]).toEqual([['/', '/'], []]);
      expect(result.refusedHosts).toEqual([other.address]);
      expect(proxy.asked.includes(REMOTE)).toBe(host === REMOTE);
    },
  );
});
