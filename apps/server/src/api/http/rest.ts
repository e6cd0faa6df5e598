import { Readable } from 'node:stream';
import { EventFilter } from '@countersign/shared';
import { callTRPCProcedure } from '@trpc/server';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { AUDIT_FORMATS } from '../../access/audit-export.ts';
import { maySeeSecrets } from '../../access/roles.ts';
import { recordMarkdown } from '../../core/views/record.ts';
import { schemaAt } from '../../settings/schema-walk.ts';
import type { Services } from '../context.ts';
import { filterOf } from '../event-filter.ts';
import { listProcedures } from '../procedure-list.ts';
import { appRouter } from '../router.ts';
import { parseInput } from './parse.ts';
import { requestContext } from './request-context.ts';

const PREFIX = '/api/v1';

const ExportQuery = z.strictObject({ ...EventFilter.shape, format: z.enum(['json', 'csv']).default('json') });

/**
 * Serves each procedure that has a route. trpc-to-openapi describes them, but its handler is not used: it rewrites
 * shared schemas to coerce, which reads "false" as true, refuses an empty body, and hides why input was refused.
 */
export function serveRest(app: FastifyInstance, services: Services): void {
  for (const { path, type, meta, input } of listProcedures()) {
    if (!meta.openapi) continue;
    app.route({
      method: meta.openapi.method,
      url: PREFIX + meta.openapi.path.replace(/\{(\w+)\}/g, ':$1'),
      exposeHeadRoute: false,
      handler: (request, reply) =>
        callTRPCProcedure({
          router: appRouter,
          path,
          type,
          ctx: requestContext(services, request, reply),
          getRawInput: async () => inputOf(request, input),
          signal: undefined,
          batchIndex: 0,
        }),
    });
  }
}

/** The files under /api/v1, which are no procedures. */
export function serveDownloads(app: FastifyInstance, { plane, audit, secrecy }: Services): void {
  const shownTo = <Value>({ caller }: FastifyRequest, value: Value): Value =>
    maySeeSecrets(caller) ? value : secrecy.concealSettings(value);

  // Loaded at the first request, to keep it off the server's start.
  app.get(`${PREFIX}/openapi.json`, async () => (await import('./openapi.ts')).OPENAPI_DOCUMENT);

  app.get<{ Params: { id: string } }>(`${PREFIX}/runs/:id/record.md`, async ({ params, caller }, reply) => {
    const whole = plane.run(params.id);
    const run = maySeeSecrets(caller) ? whole : await secrecy.conceal(whole);
    reply.type('text/markdown; charset=utf-8');
    reply.header('content-disposition', `attachment; filename="countersign-${run.id}.md"`);
    return recordMarkdown(run);
  });

  app.get(`${PREFIX}/audit/export`, (request, reply) => {
    const { format, ...asked } = parseInput(ExportQuery, typedFields(request.query, ExportQuery));
    const filter = filterOf(plane, asked);
    const { contentType, write } = AUDIT_FORMATS[format];
    reply.type(contentType).header('content-disposition', `attachment; filename="countersign-audit.${format}"`);
    return Readable.from(write(audit.entries(filter, (page) => shownTo(request, page))));
  });
}

function inputOf({ method, query, body, params }: FastifyRequest, schema: z.ZodType): object {
  const fields = method === 'POST' ? body : typedFields(query, schema);
  return { ...(fields as object | undefined), ...typedFields(params, schema) };
}

/** A URL holds only text. Where a field wants a number, a boolean or a list it gets one; an empty value is none. */
function typedFields(texts: unknown, schema: z.ZodType): object {
  const given = Object.entries(texts as Record<string, unknown>).filter(([, value]) => value !== '');
  return Object.fromEntries(
    given.map(([key, value]) => {
      const field = schemaAt(schema, [key]);
      if (field instanceof z.ZodNumber && /^-?\d+$/.test(String(value))) return [key, Number(value)];
      if (field instanceof z.ZodBoolean && (value === 'true' || value === 'false')) return [key, value === 'true'];
      if (field instanceof z.ZodArray) return [key, [value].flat().join(',').split(',')];
      return [key, value];
    }),
  );
}
