import { expect, test } from 'vitest';
import { printSignInLink, signInField } from './sign-in-link.ts';
import { Terminal } from './terminal.ts';

test.for([true, false])('the link is printed only to a terminal (%s)', (isTTY) => {
  const written = [];
  const out = new Terminal({ isTTY, write: (text) => written.push(text) }, {});
  const link = 'http://127.0.0.1:4717/#token=made-up';
  printSignInLink(out, link);
  out.json(signInField(out, link));
  expect(written.map((text) => text.includes(link))).toEqual([isTTY, isTTY]);
});
