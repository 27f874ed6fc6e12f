// A wake's tools as a model sees them: a few that are listed in every request, and one that reaches all the others.
import { parseJson } from '../../base/files/files.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Reply } from '../api/operation.ts';
import { ask } from './connection.ts';
import type { ToolDescription } from './tool-format.ts';

/** One operation that a running wake, or an outside MCP client, is offered. */
export interface WakeTool {
  /** As typed: `directive show`. */
  operation: string;
  /** With its arguments: `directive show ID`. */
  synopsis: string;
  tool: ToolDescription;
  isListed: boolean;
  /** Why the wake cannot use this tool at the moment: the reason of a `Restraint`. */
  refusal?: string;
}

/** The request over a wake's connection that the runtime answers with its `WakeTool`s. */
export const LIST_TOOLS = 'list tools';
const OTHER_TOOL = 'other_tool';

export async function fetchTools(socket: string): Promise<WakeTool[]> {
  return (await ask(socket, LIST_TOOLS, {})).data as WakeTool[];
}

function otherTool(unlisted: WakeTool[]): ToolDescription {
  const names = unlisted.map(({ tool }) => tool.name).join(', ');
  return {
    name: OTHER_TOOL,
    description: `Call one of your other tools, or see what it takes: ${names}.`,
    inputSchema: {
      type: 'object',
      properties: {
        name: { type: 'string', description: "The tool's name." },
        input: {
          type: 'object',
          additionalProperties: true,
          description: 'Its arguments by name, such as {"id": "T-1a2b3c"}.',
        },
        help: { type: 'boolean', description: 'Only describe the tool and its arguments.' },
      },
      required: ['name'],
    },
    annotations: { readOnlyHint: unlisted.every(({ tool }) => tool.annotations.readOnlyHint) },
  };
}

/** What is sent to the model with every request. */
export function listedTools(tools: WakeTool[]): ToolDescription[] {
  const listed = tools.filter(({ isListed }) => isListed).map(({ tool }) => tool);
  const unlisted = tools.filter(({ isListed }) => !isListed);
  return unlisted.length > 0 ? [...listed, otherTool(unlisted)] : listed;
}

function describe({ tool: { name, description, inputSchema } }: WakeTool): string {
  const lines = Object.entries(inputSchema.properties).map(([key, property]) => {
    const shape = property.enum?.join('|') ?? property.type;
    return `- ${key} (${shape}${inputSchema.required.includes(key) ? ', required' : ''}): ${property.description}`;
  });
  return [`${name}: ${description}`, ...(lines.length > 0 ? lines : ['It takes no arguments.'])].join('\n');
}

/** A model may spell a name as the shell command, or with the prefix that its engine gives the listed tools. */
function toolNamed(tools: WakeTool[], given: unknown): WakeTool {
  const name = String(given)
    .trim()
    .replaceAll(' ', '_')
    .replace(/^(mcp_+)?selfsame_+/, '');
  const found = tools.find(({ tool }) => tool.name === name);
  if (found) return found;
  throw new Refusal(`There is no tool \`${oneLine(String(given), 40)}\`.`, undefined, 'usage');
}

function readOtherCall(given: unknown): { name: string; input: object; help: boolean } {
  const { name, input, help, ...stray } = (given ?? {}) as Record<string, unknown>;
  const wrong = (fault: string) =>
    new Refusal(fault, 'Call it as in {"name": "directive_show", "input": {"id": "OD-001"}}.', 'usage');
  const [misplaced] = Object.keys(stray);
  if (typeof name !== 'string') throw wrong('`name` is missing.');
  if (misplaced) throw wrong(`\`${oneLine(misplaced, 40)}\` belongs inside \`input\`.`);
  if (typeof (help ?? false) !== 'boolean') throw wrong('`help` must be true or false.');
  // Some models write an object as JSON text.
  const fields = typeof input === 'string' ? parseJson(input || '{}') : (input ?? {});
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) throw wrong('`input` must be an object.');
  return { name, input: fields, help: help === true };
}

/** Calls a tool by its name, listed or not. The runtime gets the same request however the model got there. */
export async function callTool(
  tools: WakeTool[],
  name: unknown,
  given: unknown,
  send: (operation: string, input: unknown) => Promise<Reply>,
): Promise<Reply> {
  if (name !== OTHER_TOOL) return send(toolNamed(tools, name).operation, given);
  const call = readOtherCall(given);
  const tool = toolNamed(tools, call.name);
  if (call.help) return { data: tool.tool, text: describe(tool) };
  return send(tool.operation, call.input).catch((error) => {
    // The model has not seen this tool's arguments, so a wrong guess is answered with them.
    if (error instanceof Refusal && error.kind === 'usage')
      throw new Refusal(`${explain(error)}\n${describe(tool)}`, undefined, 'usage');
    throw error;
  });
}
