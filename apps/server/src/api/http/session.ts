import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { type Keyring, SESSION_SECONDS } from '../../access/keyring.ts';
import { Repeatable } from '../procedure.ts';
import { type Authenticator, cookieName } from './authenticator.ts';
import { parseInput } from './parse.ts';

const SignIn = Repeatable.extend({ token: z.string().trim().min(1) });

const COOKIE = { path: '/', httpOnly: true, sameSite: 'strict' } as const;

/** Signs a browser in and out. Its token is exchanged for a cookie that scripts cannot read. */
export function serveSession(app: FastifyInstance, authenticator: Authenticator, keyring: Keyring): void {
  app.post('/session', { bodyLimit: 8192 }, (request, reply) => {
    const { token } = parseInput(SignIn, request.body);
    const identity = authenticator.admit({ kind: 'token', secret: token }, request, reply);
    // Behind a proxy the connection is plain, so only the page's own origin says whether the browser uses TLS.
    const secure = request.headers.origin?.startsWith('https:') ?? false;
    const options = { ...COOKIE, secure, maxAge: SESSION_SECONDS };
    reply.header('set-cookie', app.serializeCookie(cookieName(request), keyring.openSession(token), options));
    return identity;
  });

  app.delete('/session', (request, reply) => {
    const session = authenticator.sessionOf(request);
    if (session) keyring.closeSession(session);
    reply.header('set-cookie', app.serializeCookie(cookieName(request), '', { ...COOKIE, maxAge: 0 }));
    return {};
  });
}
