import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { explain } from '../home/refusal.ts';
import { packageVersion } from '../home/runtime.ts';
import { isList, type Operation, type Reply, toolName } from '../wake/operation.ts';

const TYPES = { flag: 'boolean', count: 'integer', text: 'string' } as const;

function inputSchema({ parameters }: Operation) {
  const entries = Object.entries(parameters);
  const properties = entries.map(([name, parameter]) => {
    const { type = 'text', help, choices } = parameter;
    const shape = isList(parameter)
      ? { type: 'array', items: { type: 'string' } }
      : { type: TYPES[type as keyof typeof TYPES] };
    return [name, { ...shape, description: help, ...(choices && { enum: choices }) }];
  });
  return fromJsonSchema({
    type: 'object',
    properties: Object.fromEntries(properties),
    required: entries
      .filter(([, each]) => !each.optional && each.type !== 'flag' && !isList(each))
      .map(([name]) => name),
  });
}

/** Serves tools on stdio. It decides nothing: `call` has the authority of a wake's connection, or of a client. */
export function serveTools(
  tools: Operation[],
  call: (tool: Operation, input: unknown) => Promise<Reply>,
  instructions?: string,
): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'selfsame', version: packageVersion() }, { instructions });
    for (const tool of tools) {
      const annotations = { readOnlyHint: Boolean(tool.read) };
      server.registerTool(
        toolName(tool),
        { description: tool.summary, inputSchema: inputSchema(tool), annotations },
        async (input) => {
          try {
            const { text, warnings = [] } = await call(tool, input);
            return { content: [{ type: 'text', text: [text, ...warnings].join('\n') }] };
          } catch (error) {
            return { content: [{ type: 'text', text: explain(error) }], isError: true };
          }
        },
      );
    }
    return server;
  });
}
