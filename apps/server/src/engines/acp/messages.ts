import type { Answer } from '../stream/answer.ts';

/** The protocol does not say when a message is whole, so one that pauses this long is shown as far as it has come. */
const PAUSE_MS = 1000;
const MAX_UNSHOWN_CHARS = 16_000;

/** Joins an agent's pieces of text into messages. The latest message is its answer. */
export class AcpMessages {
  private current: { id: string | null } | null = null;
  private unshown = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly answer: Answer,
    private readonly show: (text: string) => void,
  ) {}

  add(text: string, id: string | null): void {
    if (this.current?.id !== id) {
      if (text.trim() === '') return;
      this.end();
      this.current = { id };
      this.answer.replace('');
    }
    this.answer.append(text);
    this.unshown += text;
    if (this.unshown.length >= MAX_UNSHOWN_CHARS) this.flush();
    else this.timer = this.timer?.refresh() ?? setTimeout(() => this.flush(), PAUSE_MS).unref();
  }

  end(): void {
    this.flush();
    this.current = null;
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const text = this.unshown;
    this.unshown = '';
    this.show(text);
  }
}
