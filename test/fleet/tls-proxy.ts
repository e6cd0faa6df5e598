import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';

function makeCertificates(folder: string) {
  const openssl = (args: string) => execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'pipe' });
  writeFileSync(join(folder, 'leaf.ext'), 'subjectAltName=DNS:localhost,IP:127.0.0.1\n');
  openssl('req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=authority -keyout ca.key -out ca.pem');
  openssl('req -newkey rsa:2048 -nodes -subj /CN=localhost -keyout leaf.key -out leaf.csr');
  openssl('x509 -req -in leaf.csr -CA ca.pem -CAkey ca.key -set_serial 1 -days 1 -extfile leaf.ext -out leaf.pem');
  return { caFile: join(folder, 'ca.pem'), certFile: join(folder, 'leaf.pem'), keyFile: join(folder, 'leaf.key') };
}

/** Puts mutual TLS before a port of loopback, as the development server has none of its own. */
export async function openTlsProxy(folder: string, port: number) {
  const files = makeCertificates(folder);
  const [ca, cert, key] = [files.caFile, files.certFile, files.keyFile].map((file) => readFileSync(file));
  const server = createServer({ ca, cert, key, requestCert: true, ALPNProtocols: ['h2'] }, (socket) =>
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => socket.destroy()),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { address: `localhost:${(server.address() as AddressInfo).port}`, ...files };
}
