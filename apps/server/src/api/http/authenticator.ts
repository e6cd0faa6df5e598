import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { FailureLimit } from '../../access/failure-limit.ts';
import type { Credential, Keyring } from '../../access/keyring.ts';
import { type Audience, requireAudience } from '../../access/roles.ts';
import type { Identity } from '../../access/schemas.ts';
import { Refusal } from '../../core/model/refusal.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set, as is `credential`, on the routes that need a credential. */
    caller: Identity;
    credential: Credential;
  }
}

/** A browser shares cookies among all ports of a host, and the demo runs beside a real server. */
export const cookieName = (request: FastifyRequest): string => `countersign_${request.socket.localPort}`;

/** Finds out who is calling, and turns away those without a valid token or session. */
export class Authenticator {
  readonly #failures = new FailureLimit();

  constructor(
    private readonly app: FastifyInstance,
    private readonly keyring: Keyring,
    private readonly log: Logger,
  ) {}

  /** Covers every route of the scope, before any body is read. */
  guard(scope: FastifyInstance, audience: Audience = 'people'): void {
    scope.decorateRequest('caller').decorateRequest('credential');
    scope.addHook('onRequest', (request, reply, done) => {
      const credential = this.#credentialOf(request);
      if (!credential) {
        throw unauthorized(
          reply,
          'Send `Authorization: Bearer <token>`, or open the link that `countersign serve` prints.',
        );
      }
      request.caller = this.admit(credential, request, reply, audience);
      request.credential = credential;
      done();
    });
  }

  /** A valid credential always passes: behind a proxy everyone has one address, and a stranger must not lock them out. */
  admit(credential: Credential, request: FastifyRequest, reply: FastifyReply, audience: Audience = 'people'): Identity {
    const identity = this.keyring.identify(credential);
    if (identity) {
      requireAudience(identity, audience);
      return identity;
    }
    if (credential.kind === 'session') throw unauthorized(reply, 'Your session has ended. Sign in again.');
    const waitSeconds = this.#failures.fail(request.ip);
    if (waitSeconds !== undefined) {
      reply.header('retry-after', waitSeconds);
      throw new Refusal('too_many', `Too many wrong tokens came from this address. Wait ${waitSeconds} seconds.`);
    }
    this.log.warn({ address: request.ip }, 'a wrong token was refused');
    throw unauthorized(
      reply,
      "This token is unknown or revoked. The admin token is in the file `token` in the server's home, unless COUNTERSIGN_TOKEN replaces it.",
    );
  }

  sessionOf(request: FastifyRequest): string | undefined {
    return this.app.parseCookie(request.headers.cookie ?? '')[cookieName(request)];
  }

  /** Other schemes are passed over, as a proxy's own Basic sign-in travels in the same header. */
  #credentialOf(request: FastifyRequest): Credential | undefined {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token) return { kind: 'token', secret: token };
    const session = this.sessionOf(request);
    return session ? { kind: 'session', secret: session } : undefined;
  }
}

function unauthorized(reply: FastifyReply, message: string): Refusal {
  reply.header('www-authenticate', 'Bearer');
  return new Refusal('unauthorized', message);
}
