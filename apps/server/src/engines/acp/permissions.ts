import type { PermissionOption, RequestPermissionResponse, ToolKind } from '@agentclientprotocol/sdk';
import type { CallContext } from '../engine.ts';
import { isReader, isReaderWithShell } from '../launch.ts';

const READING: ToolKind[] = ['read', 'search', 'think'];

/** A writer may use any tool. A reader may use none whose kind the agent leaves unsaid. */
export const mayUse = (kind: ToolKind, context: CallContext): boolean =>
  !isReader(context) || READING.includes(kind) || (kind === 'execute' && isReaderWithShell(context));

/** "Once" comes first, because an agent may save an "always" in the user's or the repository's settings. */
export function permissionResponse(options: PermissionOption[], isAllowed: boolean): RequestPermissionResponse {
  const kinds = isAllowed ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always'];
  const [option] = kinds.flatMap((kind) => options.filter((each) => each.kind === kind));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
