import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { packageVersion } from '../home/runtime.ts';
import type { Operation, Reply } from '../wake/operation.ts';
import { describeTool, toolResult } from '../wake/tool-format.ts';

/** Serves tools to an outside client, on stdio. It decides nothing: `call` has the client's authority. */
export function serveTools(
  tools: Operation[],
  call: (tool: Operation, input: unknown) => Promise<Reply>,
  instructions?: string,
): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'selfsame', version: packageVersion() }, { instructions });
    for (const tool of tools) {
      const { name, inputSchema, ...rest } = describeTool(tool);
      server.registerTool(name, { ...rest, inputSchema: fromJsonSchema(inputSchema) }, (input) =>
        toolResult(() => call(tool, input)),
      );
    }
    return server;
  });
}
