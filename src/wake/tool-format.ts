// An operation and its answers, in the shapes that MCP gives them.
import { explain } from '../home/refusal.ts';
import { isList, type Operation, type Reply, toolName } from './operation.ts';

const TYPES = { flag: 'boolean', count: 'integer', text: 'string' } as const;

export function describeTool(operation: Operation) {
  const entries = Object.entries(operation.parameters);
  const properties = entries.map(([name, parameter]) => {
    const { type = 'text', help, choices } = parameter;
    const shape = isList(parameter)
      ? { type: 'array', items: { type: 'string' } }
      : { type: TYPES[type as keyof typeof TYPES] };
    return [name, { ...shape, description: help, ...(choices && { enum: choices }) }];
  });
  const required = entries.filter(([, each]) => !each.optional && each.type !== 'flag' && !isList(each));
  return {
    name: toolName(operation),
    description: operation.summary,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: required.map(([name]) => name),
    } as const,
    annotations: { readOnlyHint: Boolean(operation.read) },
  };
}

export type ToolDescription = ReturnType<typeof describeTool>;

/** A refusal is an answer for the model to read, and not a fault of the protocol. */
export async function toolResult(call: () => Promise<Reply>) {
  try {
    const { text, warnings = [] } = await call();
    return { content: [{ type: 'text' as const, text: [text, ...warnings].join('\n') }] };
  } catch (error) {
    return { content: [{ type: 'text' as const, text: explain(error) }], isError: true };
  }
}
