export type BriefText = string | null | false | undefined;

export const paragraphs = (...parts: BriefText[]): string => parts.filter(Boolean).join('\n\n');

/** Nothing when there is nothing to say under the heading. */
export function section(heading: string, ...parts: BriefText[]): string | null {
  const body = paragraphs(...parts);
  return body ? `## ${heading}\n\n${body}` : null;
}

export const bullets = (items: string[]): string =>
  items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');

/** The fence is longer than any inside the text, so the text cannot close it and pose as part of the brief. */
export function fenced(text: string, language = 'text'): string {
  let longest = 2;
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

export const codeList = (items: readonly string[]): string => items.map((item) => `\`${item}\``).join(', ');
