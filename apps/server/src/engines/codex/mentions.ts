// Codex attaches a skill for each `$name` in a message, and a skill, app or plugin for each `[$name](place)` or
// `[@name](place)`. It has no switch or escape for that, but looks at each part of a message alone.

const MENTION = /(?<=\[)[$@](?=[\w:-]+\]\s*\()|\$([\w:-]+)/g;

export const mayNameSkill = (text: string): boolean => /\$[\w:-]/.test(text);

/** The text in parts, cut inside each mention. With null for `skills`, any name may be a skill's. */
export function cutAtMentions(text: string, skills: string[] | null): string[] {
  const cuts = [...text.matchAll(MENTION)]
    .filter(([, name]) => name === undefined || !skills || skills.includes(name))
    .map(({ index }) => index + 1);
  return [0, ...cuts].map((start, nth) => text.slice(start, cuts[nth]));
}
