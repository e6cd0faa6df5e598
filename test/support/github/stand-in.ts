import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Files } from '../repository.ts';
import type { World } from '../world.ts';
import type { Answer } from './answers.ts';
import { checkRunOf } from './ci.ts';
import { Operation } from './description.ts';
import { serveGit } from './git-over-http.ts';
import { dequeue, queuePlace } from './merging.ts';
import { issueEdits, OPERATIONS } from './operations.ts';
import { Project, type Reply } from './project.ts';

export const GITHUB_TOKEN = 'made-up-github-token-for-tests';

const API = '/api/v3';
const SERVED = Operation.named(Object.keys(OPERATIONS));

function paged({ items, within, ...reply }: Answer, url: URL): Reply {
  if (!items) return reply;
  const [page, size] = [Number(url.searchParams.get('page') ?? 1), Number(url.searchParams.get('per_page') ?? 30)];
  const part = items.slice((page - 1) * size, page * size);
  url.searchParams.set('page', String(page + 1));
  const headers = items.length > page * size ? { link: `<${url}>; rel="next"` } : undefined;
  return { status: reply.status, headers, body: within ? { ...(reply.body as object), [within]: part } : part };
}

/** A GitHub Enterprise host on loopback: git over HTTP, and the API under /api/v3. Both want the token. */
export class GitHubStandIn {
  site = '';
  /** The host's git answers every request with this status. */
  gitOutage: number | null = null;
  /** The host's git answers no request, and calls this for each. */
  onHangingGit: (() => void) | null = null;
  readonly #projects = new Map<string, Project>();
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch((fault) => {
      // A server that a test has killed leaves its request unfinished.
      if (request.complete) this.world.stage.faults.push(fault);
      response.destroy();
    });
  });

  constructor(private readonly world: World) {}

  async open() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.site = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    this.world.env.FORGE_TOKEN = GITHUB_TOKEN;
    return this;
  }

  /** For config.yaml. */
  settings(more: object = {}) {
    const github = { apiUrl: this.site + API, tokenEnv: 'FORGE_TOKEN', poll: '100ms', checksGrace: '1ms', intake: [] };
    return { github: { ...github, ...more } };
  }

  newProject(files?: Files) {
    const project = new Project(this.world, `ledger-${this.#projects.size + 1}`, this.site, files);
    this.#projects.set(project.name, project);
    return project;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const body = await buffer(request);
    const url = new URL(request.url ?? '', this.site);
    if (url.pathname.startsWith(API)) return this.#serveApi(request, url, body.toString(), response);
    if (url.pathname === '/api/graphql') return this.#serveGraphql(request, body.toString(), response);
    const [, area, name, id] = url.pathname.split('/');
    const project = this.#projects.get(name);
    if (area === 'logs' && project) return response.end(checkRunOf(project, Number(id)).log);
    if (area === 'storage' && project) {
      project.largeFiles.set(id, body.toString());
      return response.end();
    }
    if (this.onHangingGit) return this.onHangingGit();
    if (this.gitOutage) return response.writeHead(this.gitOutage).end();
    if (request.headers.authorization !== `Basic ${btoa(`x-access-token:${GITHUB_TOKEN}`)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    if (url.pathname.endsWith('/info/lfs/objects/batch'))
      return this.#serveLfs(name.replace(/\.git$/, ''), body, response);
    return serveGit({ root: join(this.world.folder, 'github'), env: this.world.env }, request, body, response);
  }

  #serveGraphql({ headers }: IncomingMessage, body: string, response: ServerResponse) {
    const { query, variables } = JSON.parse(body);
    const answer = query.includes('dequeuePullRequest')
      ? dequeue
      : query.includes('mergeQueueEntry')
        ? queuePlace
        : issueEdits;
    const project = this.#projects.get(variables.repo);
    if (!project || headers.authorization !== `Bearer ${GITHUB_TOKEN}`) return response.writeHead(401).end();
    project.requests.push({ operation: 'graphql', status: 200, at: Date.now() });
    const refusal = project.mishaps.has('graphql') && { data: null, errors: [{ message: 'Resource not accessible' }] };
    return response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify(refusal || answer(project, variables)));
  }

  #serveLfs(name: string, body: Buffer, response: ServerResponse) {
    const objects = JSON.parse(body.toString()).objects.map((object) => ({
      ...object,
      actions: { upload: { href: `${this.site}/storage/${name}/${object.oid}` } },
    }));
    response.writeHead(200, { 'content-type': 'application/vnd.git-lfs+json' }).end(JSON.stringify({ objects }));
  }

  #serveApi(request: IncomingMessage, url: URL, body: string, response: ServerResponse) {
    const path = url.pathname.slice(API.length);
    const operation = SERVED.find((each) => each.serves(request.method, path));
    if (!operation) throw new Error(`The stand-in does not serve ${request.method} ${path}.`);
    const fields = operation.readRequest(path, url.searchParams, body);
    const project = this.#projects.get(fields.repo);
    const planned = project?.mishaps.get(operation.id);
    const mishap = planned && planned.times-- > 0 ? planned.mishap : undefined;

    let reply: Reply;
    if (request.headers.authorization !== `Bearer ${GITHUB_TOKEN}`)
      reply = { status: 401, body: { message: 'Bad credentials' } };
    else if (!project) reply = { status: 404, body: { message: 'Not Found' } };
    else reply = typeof mishap === 'object' ? mishap : paged(OPERATIONS[operation.id](project, fields, this.site), url);

    const text = mishap === 'garbled' ? '<html>Unicorn!</html>' : operation.writeReply(reply.status, reply.body);
    const etag = `"${createHash('sha256').update(text).digest('hex')}"`;
    const status = reply.status === 200 && request.headers['if-none-match'] === etag ? 304 : reply.status;
    project?.requests.push({ operation: operation.id, status, at: Date.now() });
    if (mishap === 'lost') response.destroy();
    else if (status === 304) response.writeHead(status).end();
    else if (mishap !== 'withheld')
      response.writeHead(status, { 'content-type': 'application/json', etag, ...reply.headers }).end(text);
  }
}
