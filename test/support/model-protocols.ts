// The four wire formats in which the scripted model answers. Each response reports the same usage: 1,500 tokens in,
// of which 300 came from a cache, and 50 out. In Anthropic's, 200 of those were also written to the cache.

/** Every piece of text in a part of a request, as the model would read it. */
export function textOf(part) {
  if (typeof part === 'string') return part;
  if (Array.isArray(part)) return part.map(textOf).filter(Boolean).join('\n');
  if (!part) return '';
  return textOf(
    part.text ?? part.content ?? part.parts ?? part.output ?? part.functionResponse?.response ?? part.error,
  );
}

const isSystem = ({ role }) => role === 'system' || role === 'developer';
const frame = (data, event) => `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
const typed = (events) => events.map((event) => frame(event, event.type));

const anthropic = {
  path: /\/messages$/,
  read: (body) => ({ system: body.system, messages: body.messages, tools: body.tools ?? [] }),
  frames({ text, call }, number, model) {
    const usage = {
      input_tokens: 1000,
      cache_creation_input_tokens: 200,
      cache_read_input_tokens: 300,
      output_tokens: 1,
    };
    const message = { id: `msg_${number}`, type: 'message', role: 'assistant', model, content: [], usage };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id: `toolu_${number}`, name: call.name, input: {} },
          { type: 'input_json_delta', partial_json: call.json },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ];
    return typed([
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 50 } },
      { type: 'message_stop' },
    ]);
  },
  loggedOut: () => ({ status: 401, error: { type: 'authentication_error', message: 'invalid x-api-key' } }),
  limited: (resetsAt) => ({
    status: 429,
    error: { type: 'rate_limit_error', message: 'Limit reached' },
    headers: {
      'retry-after': String(Math.ceil((resetsAt - Date.now()) / 1000)),
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAt / 1000)),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    },
  }),
};

const openaiErrors = {
  loggedOut: () => ({
    status: 401,
    error: { type: 'invalid_request_error', code: 'invalid_api_key', message: 'Incorrect API key provided.' },
  }),
  limited: (resetsAt) => ({
    status: 429,
    error: {
      type: 'usage_limit_reached',
      message: 'The usage limit has been reached',
      resets_at: Math.ceil(resetsAt / 1000),
    },
    headers: { 'retry-after': String(Math.ceil((resetsAt - Date.now()) / 1000)) },
  }),
};

const responses = {
  ...openaiErrors,
  path: /\/responses$/,
  read: ({ instructions, input, tools = [] }) => ({
    system: [instructions, input.filter(isSystem)],
    messages: input.filter((item) => !isSystem(item)),
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
      (each) => each.tools?.map((inner) => ({ ...inner, namespace: each.name })) ?? each,
    ),
  }),
  frames({ text, call }, number, model) {
    const [id, response] = [`item_${number}`, { id: `resp_${number}`, created_at: 1, model }];
    const item = call
      ? {
          type: call.code ? 'custom_tool_call' : 'function_call',
          id,
          call_id: `call_${number}`,
          name: call.name,
          namespace: call.namespace,
        }
      : { type: 'message', id, role: 'assistant' };
    const body = call
      ? { arguments: call.json, input: call.code }
      : { content: [{ type: 'output_text', text, annotations: [] }] };
    const usage = {
      input_tokens: 1500,
      input_tokens_details: { cached_tokens: 300 },
      output_tokens: 50,
      output_tokens_details: { reasoning_tokens: 10 },
      total_tokens: 1550,
    };
    return typed([
      { type: 'response.created', response },
      { type: 'response.output_item.added', output_index: 0, item: { ...item, arguments: '', content: [] } },
      ...(call ? [] : [{ type: 'response.output_text.delta', item_id: id, output_index: 0, delta: text }]),
      { type: 'response.output_item.done', output_index: 0, item: { ...item, ...body, status: 'completed' } },
      { type: 'response.completed', response: { ...response, usage } },
    ]);
  },
};

const chat = {
  ...openaiErrors,
  path: /\/chat\/completions$/,
  read: ({ messages, tools = [] }) => ({
    system: messages.filter(isSystem),
    messages: messages.filter((message) => !isSystem(message)),
    tools: tools.map((each) => each.function),
  }),
  frames({ text, call, finish, usage: given }, number, model) {
    const chunk = (rest) =>
      frame({ id: `chat_${number}`, object: 'chat.completion.chunk', created: 1, model, ...rest });
    const calls = call && [
      { index: 0, id: `call_${number}`, type: 'function', function: { name: call.name, arguments: call.json } },
    ];
    const usage = {
      prompt_tokens: 1500,
      prompt_tokens_details: { cached_tokens: 300 },
      completion_tokens: 50,
      total_tokens: 1550,
    };
    return [
      chunk({ choices: [{ index: 0, delta: { role: 'assistant', content: text, tool_calls: calls } }] }),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason: finish ?? (call ? 'tool_calls' : 'stop') }] }),
      ...(given === null ? [] : [chunk({ choices: [], usage: given ?? usage })]),
      'data: [DONE]\n\n',
    ];
  },
};

const gemini = {
  path: /:streamGenerateContent$/,
  read: ({ systemInstruction, contents, tools = [] }) => ({
    system: systemInstruction,
    messages: contents,
    tools: tools.flatMap((each) => each.functionDeclarations ?? []),
  }),
  frames({ text, call }) {
    const part = call ? { functionCall: { name: call.name, args: JSON.parse(call.json) } } : { text };
    const usageMetadata = {
      promptTokenCount: 1500,
      cachedContentTokenCount: 300,
      candidatesTokenCount: 50,
      totalTokenCount: 1550,
    };
    return [
      frame({ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }),
    ];
  },
  loggedOut: () => ({
    status: 400,
    error: { code: 400, status: 'INVALID_ARGUMENT', message: 'API key not valid. Please pass a valid API key.' },
  }),
  limited: () => ({
    status: 429,
    error: {
      code: 429,
      status: 'RESOURCE_EXHAUSTED',
      message: 'You exceeded your current quota.',
      details: [
        {
          '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
          violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }],
        },
      ],
    },
  }),
};

export const PROTOCOLS = [anthropic, responses, chat, gemini];
