import { execFile } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';

/** Answers one request of git's HTTP protocol from the bare repositories under `root`, through git's own CGI program. */
export async function serveGit(
  { root, env }: { root: string; env: NodeJS.ProcessEnv },
  request: IncomingMessage,
  body: Buffer,
  response: ServerResponse,
) {
  const [path, query = ''] = (request.url ?? '').split('?');
  const cgi = {
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'countersign-user',
    REQUEST_METHOD: request.method,
    PATH_INFO: path,
    QUERY_STRING: query,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const running = promisify(execFile)('git', ['http-backend'], { env: { ...env, ...cgi }, encoding: 'buffer' });
  // For a GET it may end before its empty input does.
  running.child.stdin?.on('error', () => {}).end(body);
  const { stdout } = await running;
  const split = stdout.indexOf('\r\n\r\n');
  const lines = stdout.toString('utf8', 0, split).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(Status, 10), headers).end(stdout.subarray(split + 4));
}
