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

/**
 * A session is never a cookie, which a browser would send to every port of the host. It has a header of its own, as a
 * proxy may need `Authorization`. A page cannot add headers to a websocket, so there it is offered as a subprotocol.
 */
export function sessionOf({ headers }: FastifyRequest): string | undefined {
  const offered = /(?:^|,)\s*session\.([\w-]+)/.exec(headers['sec-websocket-protocol'] ?? '')?.[1];
  return headers['countersign-session']?.toString() || offered;
}

/** Finds out who is calling, and turns away those without a valid token or session. */
export class Authenticator {
  readonly #failures = new FailureLimit();

  constructor(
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
          'Send `Authorization: Bearer <token>`, or open the link that `countersign token link` prints.',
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

  /** Other schemes are passed over, as a proxy's own Basic sign-in travels in the same header. */
  #credentialOf(request: FastifyRequest): Credential | undefined {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token) return { kind: 'token', secret: token };
    const session = sessionOf(request);
    return session ? { kind: 'session', secret: session } : undefined;
  }
}

function unauthorized(reply: FastifyReply, message: string): Refusal {
  reply.header('www-authenticate', 'Bearer');
  return new Refusal('unauthorized', message);
}
