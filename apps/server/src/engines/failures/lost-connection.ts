// Every HTTP client has words of its own for a connection that stalled or broke, so these are recognised by their
// parts: something that carries a reply, and what became of it. All patterns are for text in lower case.

const anyOf = (...patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join('|')})`;

/** Words for the way to the provider. */
const CHANNEL = anyOf(/stream(ing)?|(web)?socket|connection|sse|upstream|transport|network|tls|ssl|handshake|tunnel/);
/** Words for what travels on it. They are common in other errors, so fewer verbs go with them. */
const TRAFFIC = anyOf(
  /response|reply|request|body|headers|chunks?|(api|model|llm|provider|server|gateway|proxy)( call)?/,
);

const STALLED = anyOf(
  /stall(ed|s|ing)?|hung|froze(n)?|stuck|unresponsive|time[ds]? ?-?out|inactiv(e|ity)|(went|gone|was|been) (idle|silent|quiet)/,
  /idle for|(stopped|not) (responding|sending|streaming|arriving)|(did not|didn't|failed to) (respond|answer|arrive)/,
  /cut (off|short)|(ended|closed|terminated) (early|prematurely|unexpectedly|abruptly|before|without|mid)/,
  /took too long/,
);
const BROKEN = anyOf(
  /closed?|disconnect(ed)?|dropped|reset|lost|broken?|aborted|terminat(ed|ion)|interrupted|severed|ended|died|refused/,
  /error|fail(ed|ure)|hang ?up|unreachable|is down|went away/,
);
/** Up to four words between the two parts, within one clause. */
const NEAR = "(?: [\\w'/-]+){0,4}:? ";

const SIGNS = [
  new RegExp(`\\b${CHANNEL}${NEAR}(?:${STALLED}|${BROKEN})\\b`),
  new RegExp(`\\b${TRAFFIC}${NEAR}${STALLED}\\b`),
  new RegExp(`\\b${STALLED}${NEAR}(?:${CHANNEL}|${TRAFFIC})\\b`),
  new RegExp(`\\b(?:closed|dropped|lost|broken|reset|terminated|aborted|interrupted)${NEAR}${CHANNEL}\\b`),
  /\b(idle|inactivity|read|connect|keep-?alive|heartbeat|i\/o|first (byte|token)) time[d ]*out\b|deadline exceeded/,
  /\bmid-?(stream|response)\b|\b(partial|incomplete|truncated) (response|stream|chunked)|incomplete ?read/,
  /\bno (new |more |further )?(data|chunks?|bytes|events?|tokens|response|activity)\b.{0,40}\b(received|for|in|within|after) ?(\d|$)/,
  /premature(ly)? (close|end)|other side closed|(closed|reset) by (the )?(peer|remote|server)|(server|peer|remote) disconnected/,
  /unexpected (eof|end of (the )?(stream|response))(?! while (parsing|looking))|\bgoaway\b|\brst stream\b|\bnghttp2 /,
  /fetch failed|failed to fetch$|error (sending request|(decoding|reading) (the )?(response|a) body)|waiting for network/,
  /(^|error: )(terminated|(the )?operation (timed out|was aborted due to timeout))\.?\]?$|no route to host/,
  /\b(econn(refused|reset|aborted)|e(socket)?timedout|e(net|host)unreach|enetdown|enotfound|eai again|write epipe)\b/,
  /\bund err (socket|closed)|\b(read|connect|api(connection)?|body|headers)timeout|\b(apiconnection|remoteprotocol|chunkedencoding)error/,
];

/** Error codes such as `stream_idle_timeout` are read as words. */
export const saysConnectionWasLost = (text: string): boolean => {
  const words = text.replaceAll('_', ' ');
  return SIGNS.some((sign) => sign.test(words));
};
