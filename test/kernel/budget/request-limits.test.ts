// A wake's requests are limited, but never so that a cost goes unbooked or the wake cannot end well.
import { expect, test } from 'vitest';
import { ask } from '../../../src/kernel/wake/connection.ts';
import { agent, words } from '../../support/world.ts';

async function pastItsRequests(world) {
  world.script('printf %s "$SELFSAME_SOCKET" > "$OUT/socket"; pause midway');
  const running = world.run(['wake', '--json']);
  await world.paused('midway');
  const socket = world.left('socket');
  for (let count = 0; count < 500; count++) await ask(socket, 'inbox list', {});
  for (let count = 0; count < 30; count++) await expect(ask(socket, 'inbox list', {})).rejects.toThrow('500 requests');
  return { socket, ended: running.then(({ stdout }) => JSON.parse(stdout)) };
}

test('past the limit a cost is still booked, whatever its description, and trips the cap', async () => {
  const world = await agent({ 'budget.wake.usd': 2 });
  const { socket, ended } = await pastItsRequests(world);
  await ask(socket, 'spend', { usd: '0.5', what: words(500) });
  await expect(ask(socket, 'spend', { usd: '3', what: 'Ads', check: true })).rejects.toThrow('$1.50 is left');
  // This ends the wake, perhaps before the answer is out.
  await ask(socket, 'spend', { usd: '3', what: '' }).catch(() => {});
  expect(await ended).toMatchObject({ outcome: 'interrupted', reason: expect.stringContaining('$2.00 allowed') });
  expect((await world.json('status')).spend.day.charged.usd).toBe(3.5);
});

test('refused requests take none of the room that is kept for the letter and the next wake', async () => {
  const world = await agent();
  const { socket, ended } = await pastItsRequests(world);
  for (let count = 0; count < 25; count++)
    await expect(ask(socket, 'letter', { text: words(300) })).rejects.toThrow('300 words');
  for (let count = 0; count < 20; count++) await ask(socket, 'next', { duration: '3h' });
  await expect(ask(socket, 'next', { duration: '1h' })).rejects.toThrow('500 requests');
  await ask(socket, 'letter', { text: 'It can still end well.' });
  world.release('midway');
  const { id } = await ended;
  expect((await world.json('show', id)).letters).toMatchObject([{ text: 'It can still end well.' }]);
  expect(world.schedule().next.cause).toContain('3h');
});

test('costs that were sent at once are all booked, though the wake ends before their turn', async () => {
  const world = await agent();
  world.script('printf %s "$SELFSAME_SOCKET" > "$OUT/socket"; pause midway');
  const running = world.run(['wake']);
  await world.paused('midway');
  const costs = Array.from({ length: 80 }, () =>
    ask(world.left('socket'), 'spend', { usd: '0.01', what: 'A call' }).catch(() => {}),
  );
  await costs[1];
  world.release('midway');
  await running;
  expect((await world.json('status')).spend.day.charged.usd).toBeCloseTo(0.8);
});
