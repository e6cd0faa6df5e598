const TOKENS = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Changes only the space between tokens. Printing the parsed value would round long integers and drop repeated keys. */
export function indentIfJson(text: string): string {
  if (!text.startsWith('{"') || !isJson(text)) return text;
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(depth)}`;
  const indent = (token: string): string => {
    if (token === '{' || token === '[') depth += 1;
    else if (token === '}' || token === ']') {
      depth -= 1;
      return newLine() + token;
    } else if (token !== ',') return token === ':' ? ': ' : token;
    return token + newLine();
  };
  return (text.match(TOKENS) ?? []).map(indent).join('');
}
