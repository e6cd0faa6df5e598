import type { AddCommand } from '../context.ts';

export const addMcp: AddCommand = (program, cli) => {
  program
    .command('mcp')
    .description('let your own coding agent submit and follow runs, as an MCP server on stdin and stdout')
    .action(async () => (await import('../../mcp/server.ts')).serveMcp(cli));
};
