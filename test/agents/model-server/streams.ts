import type { Api, ToolCall } from './script.ts';

export interface Reply {
  id: string;
  model: string;
  text: string;
  call: ToolCall | undefined;
  /** `input` includes `cached`. */
  usage: { input: number; cached: number; output: number };
}

type StreamEvent = Record<string, unknown> | '[DONE]';

const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);

function anthropic({ id, model, text, call, usage }: Reply): StreamEvent[] {
  const blocks = [];
  if (text)
    blocks.push({
      start: { type: 'text', text: '' },
      deltas: halves(text).map((part) => ({ type: 'text_delta', text: part })),
    });
  if (call) {
    const deltas = [{ type: 'input_json_delta', partial_json: JSON.stringify(call.input) }];
    blocks.push({ start: { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} }, deltas });
  }
  const opening = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 1 };
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage: opening },
    },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: usage.output },
    },
    { type: 'message_stop' },
  ];
}

function responses({ id, model, text, call, usage }: Reply): StreamEvent[] {
  const output: object[] = [];
  if (text)
    output.push({ type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] });
  if (call) {
    const { name, input } = call;
    const form =
      typeof input === 'string'
        ? { type: 'custom_tool_call', input }
        : { type: 'function_call', arguments: JSON.stringify(input) };
    output.push({ id: `fc_${id}`, call_id: `call_${id}`, name, ...form });
  }
  const counts = {
    input_tokens: usage.input,
    input_tokens_details: { cached_tokens: usage.cached },
    output_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
  return [
    { type: 'response.created', response: { id: `resp_${id}`, model } },
    ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
    { type: 'response.completed', response: { id: `resp_${id}`, model, status: 'completed', output, usage: counts } },
  ];
}

function chat({ id, model, text, call, usage }: Reply): StreamEvent[] {
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    id,
    model,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const counts = {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cached },
    completion_tokens: usage.output,
  };
  return [
    ...halves(text).map((content) => chunk({ content })),
    ...(called ? [chunk({ tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: called }] })] : []),
    chunk({}, call ? 'tool_calls' : 'stop'),
    { id, model, choices: [], usage: counts },
    '[DONE]',
  ];
}

function gemini({ id, model, text, call, usage }: Reply): StreamEvent[] {
  const chunk = (parts: object[], more = {}) => ({
    responseId: id,
    modelVersion: model,
    candidates: [{ index: 0, content: { role: 'model', parts }, ...more }],
  });
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output,
    totalTokenCount: usage.input + usage.output,
  };
  const calls = call ? [{ functionCall: { name: call.name, args: call.input } }] : [];
  return [
    ...halves(text).map((part) => chunk([{ text: part }])),
    { ...chunk(calls, { finishReason: 'STOP' }), usageMetadata },
  ];
}

/** A reply as server-sent events. */
export function streamOf(api: Api, reply: Reply): string {
  return { anthropic, responses, chat, gemini }
    [api](reply)
    .map((event) => {
      if (typeof event === 'string') return `data: ${event}\n\n`;
      return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
    })
    .join('');
}
