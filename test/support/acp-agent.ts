// A small ACP agent on the official SDK. Its arguments are how it behaves, and a file for what it was sent.
import { writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';

const [manner, file] = process.argv.slice(2);
const got = {};
const models = [{ value: 'vendor/small', name: 'Small' }];

console.log('A banner that is not JSON');
agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: 'scripted', version: '1.2.3' },
    agentCapabilities: { sessionCapabilities: manner === 'system' ? { systemPrompt: {} } : {} },
  }))
  .onRequest('session/new', ({ params }) => {
    if (manner === 'logged-out') throw RequestError.authRequired();
    Object.assign(got, params);
    const model = {
      id: 'm',
      name: 'Model',
      category: 'model',
      type: 'select',
      currentValue: 'vendor/small',
      options: models,
    };
    return { sessionId: 's', configOptions: [model] };
  })
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    if (manner === 'crashing') process.stderr.write('Out of cheese\n', () => process.exit(3));
    if (manner === 'fetching') {
      const options = ['allow_once', 'reject_once'].map((kind, index) => ({
        kind,
        name: kind,
        optionId: ['yes', 'no'][index],
      }));
      const toolCall = { toolCallId: '1', kind: 'fetch', title: 'A page' };
      got.permission = (await client.request('session/request_permission', { sessionId, toolCall, options })).outcome;
    }
    for (const text of ['Hello, ', 'world.'])
      await client.notify('session/update', {
        sessionId,
        update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
      });
    writeFileSync(file, JSON.stringify({ ...got, prompt }));
    return manner === 'crashing'
      ? new Promise(() => {})
      : { stopReason: manner === 'refusing' ? 'refusal' : 'end_turn' };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
