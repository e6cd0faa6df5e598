import type { Story } from '../story.ts';
import { adjudicated, atTheCeiling, waived } from './contested.ts';
import { overreaching, weakened } from './flagged.ts';
import { blocked, fellBack, overBudget } from './interrupted.ts';
import { MERGED_TOGETHER } from './landing.ts';
import { checklist, planned } from './larger.ts';
import { escalated, fixed, reworked } from './reviewed.ts';
import { currencies, translations } from './slow.ts';

/** In the order of submission. */
export const STORIES: Story[] = [
  ...MERGED_TOGETHER,
  fellBack,
  fixed,
  reworked,
  escalated,
  adjudicated,
  waived,
  weakened,
  overreaching,
  overBudget,
  blocked,
  checklist,
  planned,
  translations,
  currencies,
  atTheCeiling,
];
