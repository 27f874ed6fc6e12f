// What a wake is told of its tools, and how it reaches those that are not listed.
import { expect, test } from 'vitest';
import { BUILT_IN } from '../src/engines/api-loop/tools.ts';
import { say, use } from './support/model-server.ts';
import { byKind } from './support/night.ts';
import { agent, modelServer } from './support/world.ts';

async function onApi(script, settings = {}) {
  const model = await modelServer([script]);
  const engine = { kind: 'api', url: model.url, model: 'small' };
  const world = await agent({ engine, prices: { small: 'free' }, ...settings });
  return { world, model };
}

const oursIn = ({ body }) =>
  body.tools.map((tool) => tool.function).filter(({ name }) => !BUILT_IN.some((own) => own.name === name));

test('a request lists about a dozen tools in 8,000 bytes, and names the rest', async () => {
  const { world, model } = await onApi([say('Done.')]);
  await world.wake();
  const ours = oursIn(model.wakes()[0][0]);
  expect(ours.length).toBeLessThanOrEqual(13);
  expect(Buffer.byteLength(JSON.stringify(ours))).toBeLessThanOrEqual(8000);
  expect(ours.at(-1).description).toMatch(/status, .*watch_add, .*task_close, .*critic, /);
  expect(JSON.stringify(ours)).not.toMatch(/bet_|action_run|directive_close/);
});

test('a home with bets or actions lists the tools that its wakes then need', async () => {
  const { world, model } = await onApi([say('Done.')], { 'ritual.enabled': true });
  await world.ok('action', 'add', 'greet', '--', 'echo', 'hello');
  await world.wake();
  const names = oursIn(model.wakes()[0][0]).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['bet_draw', 'bet_answer', 'action_run']));
});

test('other_tool calls and describes the rest, and answers a wrong call with the right form', async () => {
  const other = (input) => use('other_tool', input);
  const { world, model } = await onApi([
    other({ name: 'watch_add', help: true }),
    other({ name: 'watch_add', input: { rule: 'Renew the domain.', date: '2099-03-01' } }),
    other({ name: 'selfsame watch add', input: '{"rule": "Pay the host.", "date": "2099-04-01"}' }),
    other({ name: 'task_close', input: { task: 'T-1' } }),
    other({ name: 'task_show', id: 'T-1' }),
    other({ name: 'task_show', input: ['T-1'] }),
    other({ name: 'directive_close', input: { id: 'OD-001' } }),
    say('Done.'),
  ]);
  await world.wake();
  const { messages } = model.wakes()[0].at(-1);
  expect(messages).toContain('- rule (string, required): ');
  expect(await world.ok('watch', 'list')).toMatch(/Renew the domain.*Pay the host|Pay the host.*Renew the domain/s);
  expect(messages).toMatch(/has no parameter `task`\. task_close: .*- id \(string, required\)/s);
  expect(messages).toContain('`id` belongs inside `input`');
  expect(messages).toContain('`input` must be an object');
  expect(messages).toContain('There is no tool `directive_close`');
});

test("--help in a wake shows what it can run, with the arguments, and none of the owner's commands", async () => {
  const world = await agent();
  byKind(world, {
    work: `selfsame --help > "$OUT/all"; selfsame help directive > "$OUT/group"; selfsame 2> "$OUT/bare"
      selfsame config set --help > "$OUT/owners"; selfsame task add -h > "$OUT/one"; echo x > a.md; selfsame critic`,
    critic: 'selfsame --help > "$OUT/critics"; echo Fine.',
  });
  await world.wake();
  const commands = (name) => world.left(name).match(/(?<=^ {2})[a-z]+( [a-z]+(?= |$))?/gm);
  expect(world.left('all')).toMatch(/Most used.*\n {2}directive claim ID --evidence TEXT\n.*also run.*task close ID/s);
  expect(commands('all').join()).not.toMatch(/init|config|directive add|bet|outbox done|doctor|offer/);
  expect(world.left('all')).not.toContain('--inbox');
  expect(world.left('bare')).toBe(world.left('all'));
  expect(commands('group')).toContain('directive claim');
  expect(commands('group').join()).not.toMatch(/directive (add|close)|letter/);
  expect(world.left('owners')).toContain('This wake cannot run `config set`');
  expect(world.left('one')).toContain('--priority');
  expect(commands('critics')).toEqual(['recall']);
  expect(await world.ok('--help')).toContain('doctor');
});
