// Runs that work for minutes, so that there is something live to watch, steer, extend and stop.
import { type ScriptedTurn, type Story, testFile } from '../story.ts';

const CURRENCIES = 'USD EUR GBP JPY CHF KWD CAD KRW AUD BHD SEK CLP NOK JOD DKK VND PLN OMR INR TND'.split(' ');

function decimalsOf(code: string): number {
  if (/JPY|KRW|CLP|VND/.test(code)) return 0;
  return /KWD|BHD|JOD|OMR|TND/.test(code) ? 3 : 2;
}

const addCurrency = (code: string): ScriptedTurn[] => [
  { edit: 'src/currencies.js', now: `DECIMALS.set('${code}', ${decimalsOf(code)});\n` },
  {
    edit: 'test/currencies.test.js',
    now: `test('${code}', () => assert.equal(formatMinor(1234, '${code}'), '${1234 / 10 ** decimalsOf(code)}'));\n`,
  },
  `${code} has ${decimalsOf(code)} decimal places. Added, with a test.`,
];

export const currencies: Story = {
  request: {
    title: 'Support currencies without cents',
    task: 'We assume two decimal places everywhere, which is wrong for yen and dinars.\n\nFormat amounts correctly in each of the twenty currencies that we bill in.',
    acceptance: ['Each currency has its own number of decimal places, and a test'],
    settings: { budget: { usd: 3 } },
  },
  turnMs: 6000,
  drafts: [
    {
      turns: [
        { read: 'src/money.js' },
        {
          edit: 'src/currencies.js',
          now: `const DECIMALS = new Map();

export function formatMinor(amount, currency) {
  const decimals = DECIMALS.get(currency);
  if (decimals === undefined) throw new RangeError(\`Unknown currency: \${currency}\`);
  return (amount / 10 ** decimals).toFixed(decimals);
}

`,
        },
        { edit: 'test/currencies.test.js', now: testFile('currencies', 'formatMinor', '\n') },
        ...CURRENCIES.flatMap(addCurrency),
      ],
      summary: 'Added formatMinor, with twenty currencies and a test for each.',
    },
  ],
  approval: 'Every currency is tested, and an unknown one is refused.',
};

const WORDS: Record<string, [invoice: string, tax: string, total: string]> = {
  de: ['Rechnung', 'Steuer', 'Gesamtbetrag'],
  fr: ['Facture', 'Taxe', 'Total'],
  es: ['Factura', 'Impuesto', 'Total'],
  it: ['Fattura', 'Imposta', 'Totale'],
  nl: ['Factuur', 'Belasting', 'Totaal'],
  pt: ['Fatura', 'Imposto', 'Total'],
  sv: ['Faktura', 'Moms', 'Totalt'],
  pl: ['Faktura', 'Podatek', 'Razem'],
  fi: ['Lasku', 'Vero', 'Yhteensä'],
  ja: ['請求書', '税', '合計'],
};

const translate = ([language, [invoice, tax, total]]: [string, string[]]): ScriptedTurn[] => [
  { read: 'locales/en.json' },
  { edit: `locales/${language}.json`, now: `${JSON.stringify({ invoice, tax, total }, null, 2)}\n` },
  `Done with "${language}": an invoice is "${invoice}".`,
];

export const translations: Story = {
  request: {
    title: 'Translate the invoice labels',
    task: 'Put the labels of an invoice into one file for each of the ten languages that our customers use.',
    acceptance: ['Every language has the same keys as English'],
  },
  turnMs: 15_000,
  drafts: [
    {
      turns: [
        'English comes first, as the pattern for the others.',
        { edit: 'locales/en.json', now: '{\n  "invoice": "Invoice",\n  "tax": "Tax",\n  "total": "Total"\n}\n' },
        ...Object.entries(WORDS).flatMap(translate),
      ],
      summary: 'Added English and ten translations under locales/.',
    },
  ],
  approval: 'All eleven files have the same three keys.',
};
