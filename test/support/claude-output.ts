import { shellQuote } from '../../src/base/text/text.ts';

// Events in the shape of Claude Code's output, for the misbehaviour that the real CLI cannot be made to show.

export const prints = (...events) =>
  events.map((event) => `printf '%s\\n' ${shellQuote(JSON.stringify(event))}`).join('\n');

export const turn = (id, usage, content = [], model = 'claude-sonnet-4-6') => ({
  type: 'assistant',
  message: { id, model, content, usage },
});

export const result = (fields = {}) => ({ type: 'result', subtype: 'success', is_error: false, ...fields });

export const costing = (usd) => result({ total_cost_usd: usd, usage: { input_tokens: 1000 } });

export const apiError = (code, text, status = null) => [
  { type: 'assistant', error: code, message: { model: '<synthetic>', content: [{ type: 'text', text }] } },
  result({ is_error: true, result: text, api_error_status: status, terminal_reason: 'api_error', total_cost_usd: 0 }),
];

export const AS_CLAUDE = { 'engine.kind': 'claude' };
