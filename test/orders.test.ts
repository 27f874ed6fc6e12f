import { expect, test } from 'vitest';
import { seal } from '../src/bifrost/note.ts';
import { FEATURES } from '../src/features.ts';
import { carryOut, perform } from '../src/fleet/orders.ts';
import { onClock } from './support/clock.ts';
import { agent } from './support/world.ts';

test('an order whose effect was committed just before a crash gets its receipt, and no second effect', async () => {
  const clock = onClock(await agent(), new Date().toISOString());
  const caller = { home: clock.home, features: FEATURES, signal: new AbortController().signal };
  const [crashed, fresh] = ['Mend the fence.', 'Paint the shed.'].map((text) => {
    const note = { kind: 'order', operation: 'directive add', input: { text } };
    return { id: seal({ to: 'fleet', from: 'owner' }, note, new Date(clock.now).toISOString(), '').id, note };
  });
  await perform(caller, crashed);
  clock.advance('3d');
  expect(await carryOut(caller, [crashed, fresh])).toMatchObject([{ result: 'received' }, { result: 'received' }]);
  expect((await clock.call('directive list')).data).toMatchObject([{ asked: 1 }, { asked: 1 }]);
});
