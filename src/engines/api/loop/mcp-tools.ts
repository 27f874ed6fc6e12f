import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { packageVersion } from '../../../base/system/package.ts';
import { MINUTE } from '../../../base/text/quantity.ts';
import { explain } from '../../../base/text/refusal.ts';
import { type Connection, OWN_SERVER } from '../../shared/owner-tools.ts';
import type { RuntimeChannel } from './protocol.ts';
import type { Tool } from './tools.ts';

function transportTo(connection: Connection): Transport {
  if ('url' in connection) {
    const Remote = connection.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Remote(new URL(connection.url), { requestInit: { headers: connection.headers } });
  }
  const [command = '', ...args] = connection.command;
  return new StdioClientTransport({
    command,
    args,
    env: { ...(process.env as Record<string, string>), ...connection.env },
  });
}

async function toolsOf(server: string, connection: Connection): Promise<Tool[]> {
  const client = new Client({ name: 'selfsame', version: packageVersion() });
  await client.connect(transportTo(connection), { timeout: MINUTE / 2 });
  const isOurs = server === OWN_SERVER;
  return (await client.listTools()).tools.map(({ name, description = '', inputSchema }) => ({
    // The runtime's own tools go by the names that the briefing uses.
    name: isOurs ? name : `${server}__${name}`.replace(/[^\w-]/g, '_').slice(0, 64),
    description,
    schema: inputSchema,
    // The runtime records calls to its own tools itself, with its answer.
    step: isOurs
      ? undefined
      : (input) => ({ tool: `mcp__${server}__${name}`, detail: JSON.stringify(input), acts: true }),
    async run(input) {
      const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 5 * MINUTE });
      const parts = content.map((part) => (part.type === 'text' ? part.text : `(${part.type}, which cannot be shown)`));
      return { failed: isError === true, text: parts.join('\n') };
    },
  }));
}

/** A wake can do without a server of the owner's, but not without ours. */
export async function serverTools(servers: [string, Connection][], runtime: RuntimeChannel): Promise<Tool[]> {
  const lists = servers.map(([name, connection]) =>
    toolsOf(name, connection).catch((error) => {
      if (name === OWN_SERVER) throw error;
      runtime.tell({
        type: 'event',
        event: { type: 'trouble', text: `The MCP server ${name} did not start: ${explain(error)}` },
      });
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}
