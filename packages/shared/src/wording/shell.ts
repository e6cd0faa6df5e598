// Text as one word for a POSIX shell.

export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Quoted only if it has to be, for a command that a person reads. */
export const shellWord = (text: string): string => (/^[\w./:@+-]+$/.test(text) ? text : shellQuote(text));
