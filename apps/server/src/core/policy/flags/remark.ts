import type { FlagCode, HoldingFlagCode } from '@countersign/shared';

/** Something that a person should know about a run. It is a flag, a warning, or both. */
export interface Remark {
  /** Null if it is no reason to read the change. */
  code: FlagCode | null;
  text: string;
  /** It is about the run's circumstances, and so among its `warnings`. */
  warns?: true;
  /** It keeps the head from landing unattended. `because` reads on from that word. */
  holds?: { because: string; unlessListed: HoldingFlagCode | null };
}

export const warning = (text: string): Remark => ({ code: null, text, warns: true });

export const holding = (code: HoldingFlagCode, text: string, because: string): Remark => ({
  code,
  text,
  holds: { because, unlessListed: code },
});

export const present = (remarks: (Remark | false | null | undefined)[]): Remark[] =>
  remarks.flatMap((remark) => remark || []);
