// Every call here is made as by a new process, with dice that always show the same and a clock that stands still.

import { expect, test } from 'vitest';
import { spool, spooledNotes } from '../../../src/cluster/lanes/spool.ts';
import { listMail } from '../../../src/features/mail/mail.ts';
import { queueIdea } from '../../../src/features/night/ideas.ts';
import { listSuggestions } from '../../../src/features/owner-words/suggestion-store.ts';
import { listVaults } from '../../../src/features/vault/vault.ts';
import { systemRuntime } from '../../../src/features.ts';
import { callAsOwner } from '../../../src/kernel/api/owner-call.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { transact } from '../../../src/kernel/home/transaction.ts';
import { agent } from '../../support/world.ts';

async function loaded(settings = {}) {
  const world = await agent(settings);
  const now = Date.now();
  const open = () => Home.find(world.home, { ...systemRuntime, now: () => now, random: () => 0.5, env: world.env });
  const call = async (name, input = {}) => {
    const caller = { home: open(), signal: new AbortController().signal };
    return (await callAsOwner(caller, name, input)).data;
  };
  const commit = (write) =>
    transact(open(), async (tx) => {
      const result = write(tx);
      await tx.commit('Write');
      return result;
    });
  return { world, open, call, commit };
}

const expectDistinct = (ids, count) => expect(new Set(ids.filter(Boolean)).size, ids.join()).toBe(count);

test('a message gets no id that one in any box has, or that one had before it was put away', async () => {
  const { call } = await loaded();
  const first = await call('send', { text: 'One' });
  await call('inbox done', { id: first.id });
  const later = [await call('send', { text: 'Two' }), await call('send', { text: 'Three' })];
  expectDistinct([first.id, ...later.map(({ id }) => id)], 3);
});

test("a wake's messages and suggestions all land, beside those that the owner made meanwhile", async () => {
  const { world, open, call } = await loaded();
  world.script('selfsame tell One; selfsame tell Two; selfsame directive suggest Water the roses; pause midway');
  const waking = call('wake');
  await world.paused('midway');
  await call('send', { text: 'Always feed the cat' });
  world.release('midway');
  await waking;
  const mail = [...listMail(open(), 'inbox'), ...listMail(open(), 'outbox')].filter(({ kind }) => kind === 'message');
  expect(mail.map(({ text }) => text).sort()).toEqual(['Always feed the cat', 'One', 'Two']);
  expectDistinct(
    mail.map(({ id }) => id),
    3,
  );
  expect(
    listSuggestions(open())
      .map(({ text }) => text)
      .sort(),
  ).toEqual(['Always feed the cat', 'Water the roses']);
});

test("a declined suggestion's id is not used again", async () => {
  const { open, call } = await loaded();
  const idFor = (text) => call('send', { text }).then(() => listSuggestions(open())[0].id);
  const first = await idFor('Always feed the cat');
  await call('directive decline', { id: first });
  expect(await idFor('Always water the roses')).not.toBe(first);
});

test('bets, tasks, requests, ideas, vaults and notes to another copy each get their own', async () => {
  const { open, call, commit } = await loaded({ 'ritual.enabled': true });
  await call('action add', { name: 'greet', command: ['sh', '-c', 'echo hello'] });
  const ids = [];
  for (const name of ['lanterns', 'bicycles']) {
    const shape = { slot: 'product', title: `Sell ${name}`, lane: 'sales', medium: 'web' };
    ids.push((await call('bet open', shape)).id);
    await call('bet kill', { slot: 'product', because: `Nobody wanted ${name} at all.` });
    ids.push((await call('task add', { title: 'The same' })).id);
    ids.push((await call('action run', { name: 'greet' })).id);
    ids.push(await commit((tx) => queueIdea(tx, 'a-dream', name)));
    await commit((tx) => spool(tx, { to: 'kin', from: 'us' }, { kind: 'mail', text: 'The same' }));
  }
  for (const name of ['one', 'two']) await call('vault create', { name });
  expectDistinct(ids, 8);
  expectDistinct(
    listVaults(open()).map(({ id }) => id),
    2,
  );
  expect(spooledNotes(open(), 'kin')).toHaveLength(2);
});

test('a second watch does not replace the first', async () => {
  const { call } = await loaded();
  await call('watch add', { rule: 'Look at the logs.', date: 'tomorrow 9:00' });
  await call('watch add', { rule: 'Water the roses.', date: 'tomorrow 9:00' });
  const watches = await call('watch list');
  expect(watches.map(({ rule }) => rule).sort()).toEqual(['Look at the logs.', 'Water the roses.']);
});
