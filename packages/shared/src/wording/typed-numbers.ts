/** The number that was meant, or what is wrong, in words that read on from the field's label. */
export type NumberReading = { value: number; problem?: undefined } | { value?: undefined; problem: string };

const MULTIPLES: Record<string, number> = { k: 1e3, M: 1e6 };

/** Each way of writing a number, with its decimal mark. Every other mark in it groups digits. */
const FORMS: [form: RegExp, decimalMark: string][] = [
  [/^(\d+\.?\d*|\.\d+)$/, '.'],
  [/^[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?$/, '.'],
  [/^(\d+,\d*|,\d+)$/, ','],
  [/^[1-9]\d{0,2}([. ']\d{3})+(,\d+)?$/, ','],
];

/** Reads a number as people type it: `2.50`, `2,50`, `$2`, `1,000,000`, `500k`. It never guesses between two readings. */
export function readNumber(typed: string, { whole = false } = {}): NumberReading {
  const text = typed.replace(/\s+/g, ' ').trim();
  const [, sign, digits = '', multiple = ''] = /^([+-]?)\$? ?([\d.,' ]*?) ?([kM]?) ?\$?$/.exec(text) ?? [];
  const decimalMark = FORMS.find(([form]) => form.test(digits))?.[1];
  if (!decimalMark)
    return { problem: `must be a number in plain digits, such as ${whole ? '3 or 1,000' : '2 or 2.50'}.` };
  if ((!whole || multiple) && /^[1-9]\d{0,2},\d{3}$/.test(digits))
    return {
      problem: `could mean ${digits.replace(',', '')} or ${Number(digits.replace(',', '.'))}. Type one of those.`,
    };
  const [units = '', fraction = ''] = digits.split(decimalMark);
  const size = Number(`${units.replace(/\D/g, '')}.${fraction}0`) * (MULTIPLES[multiple] ?? 1);
  // A multiple can leave binary noise, as in 1.1k.
  const value = Number(size.toPrecision(15)) * (sign === '-' ? -1 : 1);
  return whole && !Number.isInteger(value) ? { problem: 'must be a whole number.' } : { value };
}
