import { oneLine } from '@countersign/shared/wording';
import { isAboutTheWork } from './about-the-work.ts';
import { saysConnectionWasLost } from './lost-connection.ts';
import { type FailureClass, PHRASES } from './phrases.ts';

/** Removed before matching, so that a word in a URL or a file name, such as "billing", decides nothing. */
const LINK_OR_FILE = /https?:\/\/[^\s"']+|\/[\w./-]{0,200}\.[a-z]{1,4}\b/g;

/**
 * An HTTP status. A bare number may be a line number or a count, so it must follow a word such as "status" or start the
 * message.
 */
const STATUS =
  /(?:^|\b(?:status(?:[ _]code)?|http(?:\/[\d.]+)?|api error|error(?: code)?|code)["':= (]{1,4})([45]\d\d)\b(?![.:]\d)/;

const NAMES_A_MODEL =
  /\b(this|selected|that) model\b|\b(for|to) (the )?model\b|\bmodel: |per.?model|\b(opus|sonnet|haiku|fable)\b[\w .-]{0,20}limit|(limit|quota) (reached |exceeded )?(for|on) (claude|gpt|gemini|opus|sonnet|haiku|fable|o\d)/;

/** The request itself was at fault, even if the message goes on to speak of streams or timeouts. */
const BAD_REQUESTS = [400, 404, 422];

const plain = (message: string): string => oneLine(message).toLowerCase().replace(/[‘’]/g, "'");

export function classOfStatus(status: number | undefined): FailureClass | null {
  if (status === undefined) return null;
  if (status === 401 || status === 403) return 'auth';
  if (status === 402) return 'billing';
  if (status === 413) return 'context_overflow';
  return status === 408 || status === 429 || status >= 500 ? 'transient' : null;
}

/** Only for the text of an error: ordinary output may talk about any of these. */
export function classOfWording(message: string): FailureClass | null {
  const text = plain(message).replace(LINK_OR_FILE, '');
  const worded = PHRASES.find(([, phrases]) => phrases.some((phrase) => phrase.test(text)))?.[0];
  if (worded) return worded;
  const digits = STATUS.exec(text)?.[1];
  const status = digits ? Number(digits) : undefined;
  const mayBeOutage = !BAD_REQUESTS.includes(status ?? 0) && !isAboutTheWork(message);
  return classOfStatus(status) ?? (mayBeOutage && saysConnectionWasLost(text) ? 'transient' : null);
}

export function namesOneModel(message: string, model: string | undefined): boolean {
  const text = plain(message);
  return (
    NAMES_A_MODEL.test(text) ||
    (model !== undefined && text.split(/[^\w./:-]+|[.:](?: |$)/).includes(model.toLowerCase()))
  );
}

export const saysConversationIsGone = (message: string): boolean =>
  /\b(no|unknown|invalid) (such |previous )?(conversation|session|rollout|thread)|\b(conversation|session|thread)\b.{0,60}(not found|expired|does not exist|no longer exists)|error resuming/.test(
    plain(message),
  );
