// Reads what git and a remote print during a transfer. A remote can print anything, so all of it is untrusted.
import { stripEscapes } from '@countersign/shared/wording';

const MAX_LINK_LENGTH = 2000;
const NAMES_A_REQUEST = /\b(merge|pull)[ -]request/i;
const LINK = /(?<!\S)https?:\/\/[\x21-\x7e]+(?!\S)/;
const OUTAGES = [
  /(returned error:|HTTP|HTTP code|tunnel failed, response) (5\d\d|429)|server error|fatal error in commit_refs/i,
  /could not resolve (host|proxy)|no such host|failed to connect|network is unreachable|no route to host/i,
  /connection (was )?(refused|reset|closed)|empty reply from server|early EOF|SSL_ERROR_SYSCALL|non-properly terminated/i,
  /(connection|operation|resolving) timed out|i\/o timeout|did not finish within/i,
];

export const withoutLogins = (text: string): string => text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1');

/** Its message ends in the words of git and of the remote. */
export class TransferError extends Error {
  /** The remote was down or out of reach, and did not refuse. */
  readonly isOutage: boolean;

  constructor(failure: string, output: string) {
    const lines = withoutLogins(stripEscapes(output)).split(/[\r\n]+/);
    const words = lines.map((line) => line.trim()).filter((line) => line !== '' && line !== 'remote:');
    super(`${failure}: ${words.join('\n')}`);
    this.isOutage = OUTAGES.some((sign) => sign.test(output)) && !/\bdeclined\b/.test(output);
  }
}

/** The address that a host prints after a push, on or just below a line that speaks of a merge or pull request. */
export function mergeRequestLink(output: string): string | null {
  const lines = stripEscapes(output)
    .split(/[\r\n]+/)
    .flatMap((line) => /^remote:\s*(\S.*)$/.exec(line)?.[1] ?? []);
  const [link] = lines.flatMap((line, index) =>
    NAMES_A_REQUEST.test(`${lines[index - 1] ?? ''} ${line}`) ? (LINK.exec(line)?.[0] ?? []) : [],
  );
  if (!link || link.length > MAX_LINK_LENGTH || !URL.canParse(link)) return null;
  return withoutLogins(new URL(link).href);
}
