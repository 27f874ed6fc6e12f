import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { packageVersion } from '../../base/system/package.ts';
import type { Reply } from '../../kernel/api/operation.ts';
import { toolResult } from '../../kernel/wake/tool-format.ts';
import { callTool, listedTools, type WakeTool } from '../../kernel/wake/toolbox.ts';

/**
 * What an MCP server offers, and where its calls go: to a running wake's socket, or straight to the operations with an
 * outside client's authority. The server itself decides nothing.
 */
export interface ToolSource {
  tools(): Promise<WakeTool[]>;
  /** `signal` aborts when the client gives up on the call. */
  call(operation: string, input: unknown, signal: AbortSignal): Promise<Reply>;
  instructions?: string;
}

/** Serves the tools on stdio, for a wake's engine or an outside client. */
export function serveTools({ tools, call, instructions }: ToolSource): void {
  serveStdio(() => {
    const mcp = new McpServer({ name: 'selfsame', version: packageVersion() }, { instructions });
    // `registerTool` would refuse a tool that is not listed, and check input in other words than the command line does.
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler('tools/list', async () => ({ tools: listedTools(await tools()) }));
    mcp.server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => {
      const send = (operation: string, input: unknown) => call(operation, input, mcpReq.signal);
      return toolResult(async () => callTool(await tools(), params.name, params.arguments, send));
    });
    return mcp;
  });
}
