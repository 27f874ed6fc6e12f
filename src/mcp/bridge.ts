// The MCP server that an engine starts for a wake: it lists the tools in the file that it is given, and passes each call
// to the runtime. An engine waits for it before its first request, and the SDK takes four times as long to start.
import { readFileSync } from 'node:fs';
import { parseJson } from '../home/files.ts';
import { MB } from '../home/quantity.ts';
import { packageVersion } from '../home/runtime.ts';
import { eachLine } from '../sandbox/lines.ts';
import { ask, SOCKET_VARIABLE } from '../wake/connection.ts';
import { type ToolDescription, toolResult } from '../wake/tool-format.ts';

/** Tools work alike in all of these. A client of a later version falls back when `server/discover` is not found. */
const VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

const tools = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as ToolDescription[];

interface Request {
  id?: string | number;
  method?: string;
  params?: { protocolVersion?: string; name?: string; arguments?: unknown; requestId?: string | number };
}

/** The calls that have no answer yet, by id. */
const open = new Map<Request['id'], AbortController>();

async function answer({ method, params }: Request, signal: AbortSignal): Promise<object> {
  if (method === 'ping') return { result: {} };
  if (method === 'tools/list') return { result: { tools } };
  if (method === 'initialize') {
    const protocolVersion = VERSIONS.find((version) => version === params?.protocolVersion) ?? VERSIONS[0];
    return {
      result: {
        protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'selfsame', version: packageVersion() },
      },
    };
  }
  if (method !== 'tools/call') return { error: { code: -32_601, message: 'Method not found' } };
  const operation = String(params?.name).replaceAll('_', ' ');
  const socket = process.env[SOCKET_VARIABLE] ?? '';
  return { result: await toolResult(() => ask(socket, operation, params?.arguments, signal)) };
}

process.stdout.on('error', () => process.exit());
eachLine(process.stdin, 64 * MB, async (line) => {
  const request = parseJson(line) as Request | null | undefined;
  if (request?.method === 'notifications/cancelled') open.get(request.params?.requestId)?.abort();
  if (request?.id === undefined || request.method === undefined) return;
  const call = new AbortController();
  open.set(request.id, call);
  const response = await answer(request, call.signal);
  open.delete(request.id);
  if (!call.signal.aborted)
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id: request.id, ...response })}\n`);
});
