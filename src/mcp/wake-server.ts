// The MCP server of a wake, which passes each call to the runtime. An engine waits for it before its first request, and
// the SDK takes four times as long to start. The SDK would also refuse a tool that is not listed.
import { parseJson } from '../home/files.ts';
import { MB } from '../home/quantity.ts';
import { explain } from '../home/refusal.ts';
import { packageVersion } from '../home/runtime.ts';
import { eachLine } from '../sandbox/lines.ts';
import { ask } from '../wake/connection.ts';
import { toolResult } from '../wake/tool-format.ts';
import { callTool, fetchTools, listedTools, type WakeTool } from '../wake/toolbox.ts';

/** Tools work alike in all of these. A client of a later version falls back when `server/discover` is not found. */
const VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
const METHOD_NOT_FOUND = -32_601;
const INTERNAL_ERROR = -32_603;

interface Request {
  id?: string | number;
  method?: string;
  params?: { protocolVersion?: string; name?: string; arguments?: unknown; requestId?: string | number };
}

function greeting(wanted: string | undefined) {
  return {
    protocolVersion: VERSIONS.find((version) => version === wanted) ?? VERSIONS[0],
    capabilities: { tools: {} },
    serverInfo: { name: 'selfsame', version: packageVersion() },
  };
}

/** Serves on stdio, for the wake whose socket this is. */
export function serveWake(socket: string): void {
  /** The calls that have no answer yet, by id. */
  const open = new Map<Request['id'], AbortController>();
  let known: WakeTool[] | undefined;

  async function tools(): Promise<WakeTool[]> {
    known ??= await fetchTools(socket);
    return known;
  }

  async function answer({ method, params }: Request, signal: AbortSignal): Promise<object> {
    if (method === 'ping') return { result: {} };
    if (method === 'initialize') return { result: greeting(params?.protocolVersion) };
    if (method === 'tools/list') return { result: { tools: listedTools(await tools()) } };
    if (method !== 'tools/call') return { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
    const send = (operation: string, input: unknown) => ask(socket, operation, input, signal);
    return { result: await toolResult(async () => callTool(await tools(), params?.name, params?.arguments, send)) };
  }

  process.stdout.on('error', () => process.exit());
  eachLine(process.stdin, 64 * MB, async (line) => {
    const request = parseJson(line) as Request | null | undefined;
    if (request?.method === 'notifications/cancelled') open.get(request.params?.requestId)?.abort();
    if (request?.id === undefined || request.method === undefined) return;
    const call = new AbortController();
    open.set(request.id, call);
    const response = await answer(request, call.signal).catch((error) => ({
      error: { code: INTERNAL_ERROR, message: explain(error) },
    }));
    open.delete(request.id);
    if (!call.signal.aborted)
      process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id: request.id, ...response })}\n`);
  });
}
