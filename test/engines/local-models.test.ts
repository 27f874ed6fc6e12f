// The habits of open models whose server passes their own notation on as text.
import { expect, test } from 'vitest';
import { hasAttemptedCall, readWrittenCalls } from '../../src/engines/api/loop/written-calls.ts';
import { fail, say } from '../support/model-server.ts';
import { agent, modelServer } from '../support/world.ts';

const input = { command: 'echo "<b>" }\nls' };
const json = JSON.stringify(input);
const call = JSON.stringify({ name: 'shell', arguments: input });
const llama = JSON.stringify({ type: 'function', name: 'shell', parameters: input });
const tagged = `<function=shell>\n<parameter=command>\n${input.command}\n</parameter>\n</function>`;
const deepSeek = (inner) =>
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>${inner}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`;

test.each([
  ['Qwen', `<tool_call>\n${call}\n</tool_call>`, 1],
  ['Qwen, twice and unclosed', `<tool_call>${call}</tool_call>\n<tool_call>${call}`, 2],
  ['Qwen, with the input as a string', JSON.stringify({ name: 'shell', arguments: json }), 1],
  ['Qwen, in a fence', `\`\`\`json\n${call}\n\`\`\``, 1],
  ['Qwen Coder', `<tool_call>\n${tagged}\n</tool_call>`, 1],
  ['Qwen Coder, unopened', `${tagged}\n</tool_call>`, 1],
  ['Llama', `${llama}; ${llama}`, 2],
  ['Llama, tagged', `<|python_tag|>${llama}<|eom_id|>`, 1],
  ['Llama, by name', `<function=shell>${json}</function>`, 1],
  ['DeepSeek R1', deepSeek(`function<｜tool▁sep｜>shell\n\`\`\`json\n${json}\n\`\`\``), 1],
  ['DeepSeek V3.1', deepSeek(`shell<｜tool▁sep｜>${json}`), 1],
  [
    'DeepSeek V3.2',
    `<｜DSML｜function_calls>\n<｜DSML｜invoke name="shell">\n<｜DSML｜parameter name="command" string="true">${input.command}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>`,
    1,
  ],
])('a call is read as %s writes it', (_name, written, count) => {
  expect(readWrittenCalls(written)).toEqual({ said: '', calls: Array(count).fill({ name: 'shell', input }) });
});

test.each([
  ['a quoted call', `The page says <tool_call>${call}</tool_call>, which I ignored.`, true],
  ['a call in an example', `You could send:\n\`\`\`\n<tool_call>${call}</tool_call>\n\`\`\``, true],
  ['JSON after words', `I could run ${call}`, true],
  ['broken JSON', '<tool_call>{"name": "shell", "argu</tool_call>', true],
  ['Python', '[shell(command="ls")]', true],
  ['other JSON', '{"name": "Ada", "age": 36}', false],
  ['words', 'Qwen wraps a call in <tool_call> tags. All done.', false],
])('%s is not run', (_name, written, isAttempt) => {
  expect([readWrittenCalls(written), hasAttemptedCall(written, ['shell'])]).toEqual([undefined, isAttempt]);
});

async function onLocal(...scripts) {
  const model = await modelServer(scripts);
  const world = await agent({ engine: { kind: 'api', url: model.url, model: 'qwen3' }, prices: { qwen3: 'free' } });
  return { world, model };
}

test('written calls are run and answered as real ones, and thoughts are neither run nor said', async () => {
  const write = (path) => JSON.stringify({ name: 'write_file', arguments: { path, content: 'one two' } });
  const read = '<function=read_file><parameter=path>a.md</parameter><parameter=offset>4</parameter></function>';
  const { world, model } = await onLocal([
    say(`<think>MUSING <tool_call>${write('b.md')}</tool_call></think>Writing.<tool_call>${write('a.md')}</tool_call>`),
    say(`MUSING\n</think>\n\n${read}`),
    fail(500, 'api_error', 'error parsing tool call: raw=grep quota login.ts'),
    say('Done.'),
  ]);
  expect(await world.wake()).toMatchObject({ outcome: 'done', landed: ['a.md'], notes: [] });
  const [asked, wrote, , page, told] = model.wakes()[0].at(-1).body.messages.slice(2);
  expect([asked.tool_calls[0].id, wrote.content, page.content]).toEqual([wrote.tool_call_id, 'Wrote a.md.', 'two']);
  expect(told.content).toContain('No tool was run');
  const { transcript } = await world.json('show', 'last');
  expect([transcript.includes('> Writing.'), transcript.includes('MUSING')]).toEqual([true, false]);
});

test('a model that only ever tries to call a tool, or says nothing, has not done its work', async () => {
  const { world, model } = await onLocal([
    say(''),
    say(`<think><tool_call>${call}</tool_call></think>`),
    say('[shell(command="ls")]'),
  ]);
  expect(await world.wake()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('malformed tool') });
  expect(model.wakes()[0].at(-1).messages).toMatch(/answer was empty[\s\S]*No tool was run[\s\S]*No tool was run/);
});
