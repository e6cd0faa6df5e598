import type { Refusal } from './refusals.ts';

/** The answer to one request. Each request takes the script's next step, and the last repeats. */
export interface Step {
  say?: string;
  /** Calls whichever tool the CLI has for writing a file or running a command. */
  write?: { path: string; content: string };
  shell?: string;
  /** A structured answer: a call of Claude Code's tool for that, otherwise text. */
  json?: object;
  tool?: ToolCall;
  refuse?: Refusal;
  /** Holds the answer back until this resolves. */
  after?: Promise<unknown>;
}

export interface ToolCall {
  name: string;
  /** A string makes a free-form call, which only the Responses API has. */
  input: object | string;
}

export type Api = 'anthropic' | 'responses' | 'chat' | 'gemini';

/** Tools that are not on offer are called all the same, as a wayward model would. */
export function toolCallOf(step: Step, api: Api, offered: string[]): ToolCall | undefined {
  const isOpencode = offered.includes('glob') && offered.includes('read');
  const isPi = offered.includes('read') && !isOpencode;
  if (step.json && offered.includes('StructuredOutput')) return { name: 'StructuredOutput', input: step.json };
  if (step.write) {
    const { path, content } = step.write;
    if (isOpencode) return { name: 'write', input: { filePath: path, content } };
    if (isPi) return { name: 'write', input: { path, content } };
    if (api !== 'responses')
      return { name: api === 'gemini' ? 'write_file' : 'Write', input: { file_path: path, content } };
    const added = content.trimEnd().replace(/^/gm, '+');
    return { name: 'apply_patch', input: `*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch` };
  }
  if (step.shell) {
    if (isPi || isOpencode) return { name: 'bash', input: { command: step.shell } };
    if (api === 'responses') return { name: 'exec_command', input: { cmd: step.shell } };
    return { name: api === 'gemini' ? 'run_shell_command' : 'Bash', input: { command: step.shell } };
  }
  return step.tool;
}
