// The SDK validates a message of any size, and answers with every fault that it finds.
import { PassThrough } from 'node:stream';
import { formatBytes, INPUT_LIMITS } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode, type JSONRPCMessage, type RequestId } from '@modelcontextprotocol/sdk/types.js';
import { excessOfJsonText } from '../settings/json-limits.ts';

const NEWLINE = 0x0a;
/** How much is kept of each end of a message that is too large. Its id is at one of them. */
const END_BYTES = 500;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\\p{Cc}]*")`;
const ID_AT_START = new RegExp(String.raw`^\s*\{[^{[]*?${ID}`, 'u');
const ID_AT_END = new RegExp(String.raw`${ID}[^}\]]*\}\s*$`, 'u');
const ERROR_CHARS = 4000;

function idOf(start: string, end: string): RequestId | undefined {
  const id = ID_AT_START.exec(start)?.[1] ?? ID_AT_END.exec(end)?.[1];
  return id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? undefined : Number(id);
}

/** Clips every text of a reply that reports an error. */
function withShortError(message: JSONRPCMessage): JSONRPCMessage {
  if (!('error' in message || ('result' in message && message.result.isError))) return message;
  const clipped = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? clip(value, ERROR_CHARS) : value;
  return JSON.parse(JSON.stringify(message, clipped));
}

/** Stdin and stdout, with the limits of a request. */
export class LimitedTransport extends StdioServerTransport {
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(private readonly admitted = new PassThrough()) {
    super(admitted);
  }

  override async start(): Promise<void> {
    await super.start();
    process.stdin.on('data', (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        this.#hold(chunk.subarray(start, end));
        this.#release();
        start = end + 1;
      }
      this.#hold(chunk.subarray(start));
    });
  }

  override send(message: JSONRPCMessage): Promise<void> {
    return super.send(withShortError(message));
  }

  #hold(part: Buffer): void {
    this.#parts.push(part);
    this.#bytes += part.length;
    if (this.#bytes <= INPUT_LIMITS.requestBytes) return;
    const held = Buffer.concat(this.#parts);
    this.#parts = [held.subarray(0, END_BYTES), held.subarray(-END_BYTES)];
  }

  #release(): void {
    const line = Buffer.concat(this.#parts).toString();
    const tooLarge = `is larger than the limit of ${formatBytes(INPUT_LIMITS.requestBytes)}`;
    const excess = this.#bytes > INPUT_LIMITS.requestBytes ? tooLarge : excessOfJsonText(line);
    [this.#parts, this.#bytes] = [[], 0];
    if (!excess) return void this.admitted.write(`${line}\n`);
    const id = idOf(line.slice(0, END_BYTES), line.slice(-END_BYTES));
    const error = { code: ErrorCode.InvalidRequest, message: `The request ${excess}.` };
    this.send({ jsonrpc: '2.0', id, error }).catch(this.onerror);
  }
}
