import { expect, test } from 'vitest';
import { importSecrets } from '../../src/cluster/fleet/keys.ts';
import { carryOut, perform } from '../../src/cluster/fleet/orders.ts';
import { seal } from '../../src/cluster/lanes/note.ts';
import { onClock } from '../support/clock.ts';
import { agent } from '../support/world.ts';

test('an order whose effect was committed just before a crash gets its receipt, and no second effect', async () => {
  const clock = onClock(await agent(), new Date().toISOString());
  const caller = { home: clock.home, signal: new AbortController().signal };
  const [crashed, fresh] = ['Mend the fence.', 'Paint the shed.'].map((text) => {
    const note = { kind: 'order', operation: 'directive add', input: { text } };
    return { id: seal({ to: 'fleet', from: 'owner' }, note, new Date(clock.now).toISOString(), '').id, note };
  });
  await perform(caller, crashed);
  clock.advance('3d');
  expect(await carryOut(caller, [crashed, fresh])).toMatchObject([{ result: 'received' }, { result: 'received' }]);
  expect((await clock.call('directive list')).data).toMatchObject([{ asked: 1 }, { asked: 1 }]);
});

test("an agent's file of secrets may have a byte order mark, and a kind that no wake has is refused", async () => {
  const world = await agent();
  world.env.SELFSAME_FLEET_KEYS = world.out;
  const { home } = onClock(world, new Date().toISOString());
  const give = (kind) => {
    world.place('out/ada.secrets', `\ufeff{"TOKEN": {"value": "dummy-0123456789", "kinds": ["${kind}"]}}`);
    importSecrets(home, 'ada');
  };
  give('work');
  expect(() => give('Work')).toThrow('ada.secrets cannot be read');
  expect(home.storedSecrets().get('TOKEN')).toMatchObject({ value: 'dummy-0123456789', kinds: ['work'] });
});
