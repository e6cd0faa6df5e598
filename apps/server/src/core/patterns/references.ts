// A forge acts on some words in the messages of the commits that it receives.

const CLOSING =
  /\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+)(?=(?:[\w.-]+\/[\w.-]+)?#\d|GH-\d|https?:\S+\/(?:issues|pull)\/\d)/gi;
const MENTION = /(?<![\w`])@(?=[a-z\d])/gi;
const WORD_JOINER = '\u2060';

export const closesIssues = (text: string): boolean => text.search(CLOSING) >= 0;

/** The same words, which close no issue and call no person. */
export const withoutReferences = (text: string): string =>
  text.replace(CLOSING, '$1issue ').replace(MENTION, `@${WORD_JOINER}`);
