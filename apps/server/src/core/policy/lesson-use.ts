// Which of a repository's accepted lessons go into a brief.
import type { Lesson, LessonUse } from '@countersign/shared';

/** What one brief holds of lessons. */
const BUDGET = { lessons: 20, characters: 3000 };

const EMPHASIS = /[`*\\]/g;
/** The end of a sentence, a heading or a paragraph, or the start of a list's item. */
const BREAK = /[.!?:](?=\s|$)|\n(?:[ \t]*(?:[-+>]|\d+[.)])[ \t])+|\n(?=[ \t\r]*\n)|\n(?<=\n#[^\n]{0,200}\n)/;

/**
 * The same for two texts that differ only in case, spacing or Markdown. One text's form holds another's only if it has
 * those whole sentences, so "Run make" is not found in "Never run make".
 */
export function comparableForm(text: string): string {
  const sentences = `\n${text}`
    .replace(/^([ \t]*)\* /gm, '$1- ')
    .replace(EMPHASIS, '')
    .split(BREAK);
  const forms = sentences.map((sentence) => sentence.toLowerCase().replace(/\s+/g, '')).filter(Boolean);
  return `\n${forms.join('\n')}\n`;
}

/** By id, what becomes of each accepted lesson beside these house rules. Those accepted last get room first. */
export function lessonUses(lessons: Lesson[], houseRules: string[]): Map<string, LessonUse> {
  const accepted = lessons
    .filter(({ status }) => status === 'accepted')
    .sort((a, b) => (a.decidedAt ?? '').localeCompare(b.decidedAt ?? ''))
    .reverse();
  const rules = accepted.length > 0 ? houseRules.map(comparableForm).join('') : '';
  const room = { ...BUDGET };
  const useOf = (text: string): LessonUse => {
    if (rules.includes(comparableForm(text))) return 'in_house_rules';
    if (room.lessons === 0 || text.length > room.characters) return 'no_room';
    room.lessons -= 1;
    room.characters -= text.length;
    return 'given';
  };
  return new Map(accepted.map(({ id, text }) => [id, useOf(text)]));
}

export function lessonsToGive(lessons: Lesson[], houseRules: string[]): Lesson[] {
  const uses = lessonUses(lessons, houseRules);
  return lessons.filter(({ id }) => uses.get(id) === 'given');
}
