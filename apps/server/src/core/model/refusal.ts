import type { FieldProblem } from '@countersign/shared';

export type RefusalKind =
  'invalid' | 'unauthorized' | 'forbidden' | 'not_found' | 'conflict' | 'too_large' | 'too_many' | 'unavailable';

/** An expected "no". Its message names the cause and the cure, and is shown to the user as it is. */
export class Refusal extends Error {
  constructor(
    readonly kind: RefusalKind,
    message: string,
    /** What `message` says of each field of the request, for a form to show at that field. */
    readonly fields: FieldProblem[] = [],
  ) {
    super(message);
  }
}

/** Refuses the value of one field of a request. */
export const refusalOfField = (field: string, message: string, kind: RefusalKind = 'invalid'): Refusal =>
  new Refusal(kind, message, [{ field, problem: message }]);
