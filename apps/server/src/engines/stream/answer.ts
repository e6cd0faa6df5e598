/** In characters. */
export const ANSWER_LIMIT = 1024 * 1024;

/** An answer that arrives in pieces. Past the limit it keeps its end, which is where a verdict stands. */
export class Answer {
  private text = '';

  append(piece: string): void {
    this.text += piece;
    // Trimming only at twice the limit keeps appending linear.
    if (this.text.length > 2 * ANSWER_LIMIT) this.text = this.text.slice(-ANSWER_LIMIT);
  }

  replace(text: string): void {
    this.text = '';
    this.append(text);
  }

  toString(): string {
    return this.text.slice(-ANSWER_LIMIT).trim();
  }
}
