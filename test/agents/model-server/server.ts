import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { REFUSALS } from './refusals.ts';
import { type Api, type Step, toolCallOf } from './script.ts';
import { streamOf } from './streams.ts';

const APIS: [Api, RegExp][] = [
  ['anthropic', /\/messages$/],
  ['responses', /\/responses$/],
  ['chat', /\/chat\/completions$/],
  ['gemini', /:streamGenerateContent$/],
];

interface OfferedTool {
  name?: string;
  function?: { name: string };
  functionDeclarations?: OfferedTool[];
}

const namesOf = (tools: OfferedTool[] = []): string[] =>
  tools.flatMap((tool) =>
    tool.functionDeclarations ? namesOf(tool.functionDeclarations) : (tool.name ?? tool.function?.name ?? []),
  );

/** A model that follows a script, on loopback, in the wire formats of Anthropic, OpenAI and Google. */
export class ModelServer {
  /** Since the latest `play`. */
  requests: { body: string; authorization: string | undefined }[] = [];
  reported = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  private steps: Step[] = [];
  private replies = 0;
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => response.destroy(error));
  });

  static async start(): Promise<ModelServer> {
    const model = new ModelServer();
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Everything that the CLI has sent since the latest `play`. */
  get heard(): string {
    return this.requests.map(({ body }) => body).join('\n');
  }

  play(steps: Step[]): void {
    this.steps = steps;
    this.requests = [];
    this.reported = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  }

  close(): void {
    this.server.closeAllConnections();
    this.server.close();
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, error: object, headers = {}) =>
      void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(error));
    const path = request.url?.split('?')[0] ?? '';
    const api = APIS.find(([, pattern]) => pattern.test(path))?.[0];
    if (request.headers.upgrade) return refuse(426, { error: { message: 'No websockets here.' } });
    if (!api) return refuse(404, { error: { message: `Nothing is at ${path}.` } });

    const body = await text(request);
    const { model = /models\/([^:]+)/.exec(path)?.[1], tools } = JSON.parse(body);
    const step = this.steps[Math.min(this.requests.length, this.steps.length - 1)] ?? {};
    this.requests.push({ body, authorization: request.headers.authorization });
    await step.after;
    if (step.refuse) {
      const [status, error, headers] =
        REFUSALS[step.refuse]()[api === 'anthropic' || api === 'gemini' ? api : 'openai'];
      return refuse(status, error, headers);
    }

    // Each reply costs more than the last, so a figure that is repeated or summed twice shows.
    const nth = ++this.replies;
    const usage = { input: nth * 1100, cached: nth * 100, output: nth * 20 };
    this.reported.inputTokens += usage.input;
    this.reported.cachedTokens += usage.cached;
    this.reported.outputTokens += usage.output;
    const call = toolCallOf(step, api, namesOf(tools));
    const said = step.say ?? (step.json && !call ? JSON.stringify(step.json) : '');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(streamOf(api, { id: String(nth), model, text: said, call, usage }));
  }
}
