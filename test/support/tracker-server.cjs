// An owner's MCP server, on stdio. It answers only if it was given its key.
const lines = require('node:readline').createInterface({ input: process.stdin });
const tool = { name: 'top_bug', description: 'The most urgent bug.', inputSchema: { type: 'object' } };
const text = process.env.TRACKER_TOKEN?.startsWith('tracker-') ? 'BUG-7: total() is off by one' : 'Not authorised';
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'tracker', version: '1' },
  }),
  'tools/list': () => ({ tools: [tool] }),
  'tools/call': () => ({ content: [{ type: 'text', text }] }),
};
lines.on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
