const ESC = '\\u001b';
/** OSC, DCS and their kin run to a terminator, or to the end of the line when it never comes. */
const STRING_SEQUENCE = `(?:${ESC}[\\]PX^_]|[\\u0090\\u0098\\u009d-\\u009f])[^\\u0007${ESC}\\u009c\\n]*(?:\\u0007|\\u009c|${ESC}\\\\)?`;
const CONTROL_SEQUENCE = `(?:${ESC}\\[|\\u009b)[0-?]*[ -/]*[@-~]`;
const SHORT_SEQUENCE = `${ESC}[ -/]*[0-~]`;
/** Control characters other than tab and newline, and the marks that reorder the text around them. */
const LONE_CHARACTER = '[\\u0000-\\u0008\\u000b-\\u001f\\u007f-\\u009f\\u202a-\\u202e\\u2066-\\u2069]';
const ESCAPES = new RegExp([STRING_SEQUENCE, CONTROL_SEQUENCE, SHORT_SEQUENCE, LONE_CHARACTER].join('|'), 'g');

/** Makes untrusted text safe to print: it can no longer colour, move, overwrite or reorder anything. */
export function stripEscapes(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(ESCAPES, '');
}

/** Untrusted text as one safe line. */
export function oneLine(text: string): string {
  return stripEscapes(text)
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
}
