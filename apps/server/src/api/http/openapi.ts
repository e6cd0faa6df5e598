import {
  AgentView,
  EventKind,
  Overview,
  Run,
  RunSettings,
  RunSettingsLayer,
  RunSummary,
  StoredEvent,
} from '@countersign/shared';
import { generateOpenApiDocument, type OpenAPIObject, type OpenApiRouter } from 'trpc-to-openapi';
import { installation } from '../../installation.ts';
import { appRouter } from '../router.ts';

const security = [{ Authorization: [] }];
const atRoot = [{ url: '/' }];
const sends = (description: string, ...types: string[]): object => ({
  200: { description, content: Object.fromEntries(types.map((type) => [type, {}])) },
});

/** The routes that are no procedures. */
const paths = {
  '/audit/export': {
    get: {
      operationId: 'audit-export',
      summary: 'Download the audit list',
      tags: ['audit'],
      security,
      parameters: [
        { name: 'format', in: 'query', schema: { type: 'string', enum: ['json', 'csv'], default: 'json' } },
        { name: 'kind', in: 'query', schema: { type: 'array', items: { type: 'string', enum: EventKind.options } } },
        { name: 'runId', in: 'query', schema: { type: 'string' } },
        { name: 'by', in: 'query', schema: { type: 'string' } },
      ],
      responses: sends('The entries, newest first', 'application/json', 'text/csv'),
    },
  },
  '/runs/{id}/record.md': {
    get: {
      operationId: 'runs-record-markdown',
      summary: "Download a run's record as Markdown",
      tags: ['runs'],
      security,
      parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
      responses: sends('The record', 'text/markdown'),
    },
  },
  '/openapi.json': {
    get: {
      operationId: 'openapi',
      summary: 'Read this document',
      security,
      responses: sends('OpenAPI 3.1', 'application/json'),
    },
  },
  '/healthz': {
    servers: atRoot,
    get: { operationId: 'health', summary: 'See that the server is up', responses: sends('It is', 'application/json') },
  },
  '/metrics': {
    servers: atRoot,
    get: {
      operationId: 'metrics',
      summary: 'Read the metrics',
      security,
      responses: sends("Prometheus's text format", 'text/plain'),
    },
  },
  '/session': {
    servers: atRoot,
    post: {
      operationId: 'sign-in',
      summary: 'Trade a token for a session',
      requestBody: {
        required: true,
        content: {
          'application/json': {
            schema: { type: 'object', required: ['token'], properties: { token: { type: 'string' } } },
          },
        },
      },
      responses: sends("The token's name and role, and the session", 'application/json'),
    },
    delete: {
      operationId: 'sign-out',
      summary: 'End the session in the header Countersign-Session',
      responses: sends('It has ended', 'application/json'),
    },
  },
} as Parameters<typeof generateOpenApiDocument>[1]['paths'];

// The library's type has no room for metadata that is required, as our role is.
const router = appRouter as unknown as OpenApiRouter;

export const OPENAPI_DOCUMENT: OpenAPIObject = generateOpenApiDocument(router, {
  title: 'Countersign',
  description: 'Submit tasks to coding agents, follow their runs, and act on them.',
  version: installation.version(),
  baseUrl: '/api/v1',
  paths,
  defs: { Run, RunSummary, RunSettings, RunSettingsLayer, StoredEvent, AgentView, Overview },
});
