// The forms in which programs print or store a secret.
import { unescape as unescapeUrl } from 'node:querystring';

/** The program `base64` breaks its lines after this many characters. */
const BASE64_LINE = /.{1,76}/g;

/**
 * What every base64 text that holds the value has in it, as with the `user:password` of a header. That depends on where
 * the value begins among the groups of three bytes, and leaves out the characters that it shares with its neighbours.
 */
function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].flatMap((before) => {
    const text = Buffer.concat([Buffer.alloc(before), bytes]).toString('base64');
    const own = text.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3));
    const lines = before === 0 ? (own.match(BASE64_LINE) ?? []) : [];
    return [own, own.replaceAll('+', '-').replaceAll('/', '_'), ...lines];
  });
}

/** A password that was found in a URL is encoded already, so its plain form counts too. */
function urlForms(value: string): string[] {
  const asInForm = new URLSearchParams({ v: value }).toString().slice('v='.length);
  const asInPath = encodeURIComponent(Buffer.from(value).toString());
  return [asInForm, asInPath, unescapeUrl(value)];
}

/** Output is scrubbed a line at a time, so each line of a secret counts by itself. */
export const plainForms = (value: string): string[] => [
  ...value.split('\n').map((line) => line.trim()),
  JSON.stringify(value).slice(1, -1),
];

export const encodedForms = (value: string): string[] => [...base64Forms(value), ...urlForms(value)];
