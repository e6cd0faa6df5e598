import { parse } from 'smol-toml';

/** A project's file that cannot be parsed counts as empty. Its own tool will say what is wrong with it. */
export function parseToml(text: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch {
    return {};
  }
}
