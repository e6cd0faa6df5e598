import type { McpServer, RegisteredTool } from '@modelcontextprotocol/sdk/server/mcp.js';
import { ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

export type ToolList = Pick<McpServer, 'registerTool'>;

/** Without `$schema`: 2020-12 is the protocol's default, and older validators refuse to see it named. */
function jsonSchemaOf(schema: RegisteredTool['inputSchema'], io: 'input' | 'output'): object | undefined {
  if (!(schema instanceof z.ZodType)) return undefined;
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { target: 'draft-2020-12', io });
  return rest;
}

/** Registers tools, and lists them in JSON Schema 2020-12. The SDK's own list is in draft-07, which some clients refuse. */
export function toolListOf(server: McpServer): ToolList {
  const tools = new Map<string, RegisteredTool>();
  const list = (): { tools: object[] } => ({
    tools: [...tools].map(([name, { description, annotations, inputSchema, outputSchema }]) => ({
      name,
      description,
      annotations,
      inputSchema: jsonSchemaOf(inputSchema, 'input'),
      outputSchema: jsonSchemaOf(outputSchema, 'output'),
    })),
  });
  return {
    registerTool(name, config, callback) {
      const tool = server.registerTool(name, config, callback);
      tools.set(name, tool);
      // Only now, since the SDK sets its own handler with the first tool.
      server.server.setRequestHandler(ListToolsRequestSchema, list);
      return tool;
    },
  };
}
