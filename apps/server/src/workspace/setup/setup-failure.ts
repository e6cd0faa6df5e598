/** A worktree could not be prepared. The message names the cause and the cure. */
export class SetupFailure extends Error {
  constructor(
    message: string,
    readonly output = '',
  ) {
    super(message);
  }
}
