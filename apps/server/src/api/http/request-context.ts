import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Context, Services } from '../context.ts';
import { RequestCalls } from '../pacing/request-calls.ts';

export function requestContext(services: Services, { caller }: FastifyRequest, reply: FastifyReply): Context {
  return { ...services, caller, calls: new RequestCalls(services.loads.of(caller), reply.raw) };
}
