import type { PriceCalculation } from '@pydantic/genai-prices';
import type { Tokens } from './tokens.ts';

export interface PriceTable {
  /** List price in dollars of tokens used over so many requests. Null for a model that is not listed. */
  cost(model: string, tokens: Tokens, requests: number): number | null;
  contextWindow(model: string): number | null;
}

type Library = typeof import('@pydantic/genai-prices');

const VENDORS = ['anthropic', 'openai', 'google'];

/** A name without its version, such as `claude-sonnet-#`. Claude Code takes plain `sonnet` for that. */
const withoutVersion = (model: string): string =>
  model.replace(/^(haiku|sonnet|opus|fable)$/, 'claude-$1-0').replace(/\d+([.-]\d+)*/g, '#');

/**
 * The listed model that differs only in its version. A CLI's default model is often newer than the table.
 */
function newestVersionOf(library: Library, model: string): string | undefined {
  return VENDORS.flatMap((providerId) => library.findProvider({ providerId })?.models ?? [])
    .map(({ id }) => id)
    .filter((id) => withoutVersion(id) === withoutVersion(model))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
}

function findPrice(library: Library, model: string, tokens: Tokens): PriceCalculation | null {
  const cacheRead = Math.min(tokens.cacheRead, tokens.input);
  const usage = {
    input_tokens: tokens.input,
    cache_read_tokens: cacheRead,
    cache_write_tokens: Math.min(tokens.cacheWrite, tokens.input - cacheRead),
    output_tokens: tokens.output,
  };
  // As in `openrouter/anthropic/claude-sonnet-4-5:high`, `claude-opus-5[1m]` and `us.anthropic.claude-opus-5-v1:0`.
  const path = model
    .toLowerCase()
    .replace(/\[\w+\]$|:(off|minimal|low|medium|x?high)$/, '')
    .split('/');
  const name = (path.at(-1) ?? '').replace(/^(\w+\.)?anthropic\.(.+?)(-v\d+(:\d+)?)?$/, '$2');
  const provider = path.length > 1 ? library.findProvider({ providerId: path[0] }) : undefined;
  const listed =
    (provider && library.calcPrice(usage, path.slice(1).join('/'), { provider })) ?? library.calcPrice(usage, name);
  if (listed) return listed;
  const relative = newestVersionOf(library, name);
  return relative ? library.calcPrice(usage, relative) : null;
}

/** The table is a megabyte of code, so it is loaded only for a call that can need it. It never goes online. */
export async function loadPriceTable(): Promise<PriceTable> {
  const library = await import('@pydantic/genai-prices');
  return {
    cost(model, tokens, requests) {
      // Long prompts cost more per token, so a total is priced as so many requests of the average size.
      const share = (count: number): number => Math.round(count / requests);
      const { input, cacheRead, cacheWrite, output } = tokens;
      const average = {
        input: share(input),
        cacheRead: share(cacheRead),
        cacheWrite: share(cacheWrite),
        output: share(output),
      };
      const price = findPrice(library, model, average);
      return price && price.total_price * requests;
    },
    contextWindow: (model) =>
      findPrice(library, model, { input: 1, cacheRead: 0, cacheWrite: 0, output: 0 })?.model.context_window ?? null,
  };
}
