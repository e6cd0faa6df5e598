import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { requireRole } from '../../access/roles.ts';
import type { Services } from '../context.ts';
import { Repeatable } from '../procedure.ts';
import { type Authenticator, sessionOf } from './authenticator.ts';
import { parseInput } from './parse.ts';

const SignIn = Repeatable.extend({ token: z.string().trim().min(1) });

/** Signs a browser in and out. Its token is exchanged for a session, which expires and can be ended by itself. */
export function serveSession(app: FastifyInstance, authenticator: Authenticator, { keyring, writes }: Services): void {
  app.post('/session', { bodyLimit: 8192 }, async (request, reply) => {
    const { token } = parseInput(SignIn, request.body);
    const identity = authenticator.admit({ kind: 'token', secret: token }, request, reply);
    requireRole(identity, 'viewer');
    return { ...identity, session: await writes.request(() => keyring.openSession(token)) };
  });

  app.delete('/session', async (request) => {
    const session = sessionOf(request);
    if (session) await writes.request(() => keyring.closeSession(session));
    return {};
  });
}
