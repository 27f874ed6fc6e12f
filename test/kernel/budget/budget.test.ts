import { expect, test } from 'vitest';
import { AS_CLAUDE, costing, prints, result, turn } from '../../support/claude-output.ts';
import { onClock } from '../../support/clock.ts';
import { agent } from '../../support/world.ts';

async function outcomes(clock, count, purpose) {
  const all = [];
  for (let wakes = 0; wakes < count; wakes++) all.push((await clock.wake(purpose)).outcome);
  return all.join();
}

test('tokens bind on a plan that reports no cost, and that cost shows as unknown', async () => {
  const world = await agent({ ...AS_CLAUDE, 'budget.day.tokens': '1M' });
  const clock = onClock(world, '2027-01-04T09:00Z');
  const usage = { input_tokens: 400_000 };
  world.script(prints(result({ total_cost_usd: 0, usage })));
  expect(await outcomes(clock, 1)).toBe('done');
  world.script(prints(result({ usage })));
  expect(await outcomes(clock, 2)).toBe('done,done');
  expect((await clock.wake()).reason).toContain('1,200,000 of 1,000,000 (budget.day.tokens)');
  const status = await clock.call('status');
  expect(status.data.spend.day).toMatchObject({ usd: null, tokens: 1_200_000 });
  expect(status.text).toContain('unknown (counted as $4.50) of $10.00');
  expect((await clock.call('log')).text).not.toContain('$0');
});

test("the day's caps start again at the owner's midnight", async () => {
  const world = await agent({ 'budget.day.wakes': 2, timezone: 'America/New_York' });
  const clock = onClock(world, '2027-01-04T23:00Z');
  expect(await outcomes(clock, 3)).toBe('done,done,refused');
  clock.advance('5h59m');
  expect((await clock.wake()).reason).toContain('There is room again at 2027-01-05 00:00 (in 1m)');
  clock.advance('1m');
  expect([await outcomes(clock, 1), world.launches()]).toEqual(['done', 3]);
  expect((await clock.call('status')).data).toMatchObject({
    spend: { day: { usd: null, wakes: 1 } },
    engine: { metering: 'none' },
  });
});

test('the minutes that are left shorten a wake, and then refuse the next', async () => {
  const world = await agent({ 'budget.day.minutes': 0.02 });
  world.script('sleep 600');
  expect(await outcomes(onClock(world, '2027-01-04T09:00Z'), 2)).toBe('timeout,refused');
});

test('a wake is given no more dollars than the day and the month have left', async () => {
  const world = await agent({ ...AS_CLAUDE, 'budget.wake.usd': 2, 'budget.day.usd': 3, 'budget.month.usd': 4 });
  const clock = onClock(world, '2027-01-30T09:00Z');
  const spend = async (usd) => {
    world.script(`echo "$*" | sed 's/.*--max-budget-usd //' > "$OUT/cap"\n${prints(costing(usd))}`);
    const { outcome, reason } = await clock.wake();
    return outcome === 'done' ? Number(world.left('cap')) : reason;
  };
  expect([await spend(1.75), await spend(1.25)]).toEqual([2, 1.25]);
  expect(await spend(1)).toContain('budget.day.usd');
  clock.advance('1d');
  expect(await spend(1)).toBe(1);
  expect(await spend(1)).toMatch(/\$4\.00 of \$4\.00 \(budget\.month\.usd\).*2027-02-01 00:00/);
  clock.advance('1d');
  expect(await spend(1)).toBe(2);
});

test.each([
  [{ 'budget.wake.usd': 0.5 }, 'claude-sonnet-4-6', '$0.50', 0.6],
  [{ 'budget.wake.tokens': '150k' }, 'a-model-without-a-price', '150,000 tokens', null],
])('a running wake is stopped at %j, and charged', async (settings, model, reached, usd) => {
  const world = await agent({ ...AS_CLAUDE, ...settings });
  const request = (id) => turn(id, { input_tokens: 100_000 }, [], model);
  const wake = await world.wake(`${prints(request('a'), request('a'), request('b'))}\nsleep 600`);
  expect(wake).toMatchObject({ outcome: 'interrupted', reason: `It reached the ${reached} allowed for this wake.` });
  expect(wake.usage).toEqual({ usd: usd && expect.closeTo(usd), tokens: 200_000 });
  expect((await world.json('show', 'last')).charged.usd).toBeCloseTo(usd ?? 1.5);
});

test('the reservation is committed before the engine starts', async () => {
  const world = await agent(AS_CLAUDE);
  await world.wake(`git --git-dir '${world.home}/.git' show HEAD:ledger/schedule.json > "$OUT/schedule"`);
  expect(JSON.parse(world.left('schedule'))).toMatchObject({
    open: [{ reserved: { usd: 1.5, minutes: 20 } }],
    next: { at: expect.any(String) },
  });
});

test('shares are kept for the owner and for the night', async () => {
  const world = await agent({
    'budget.day.wakes': 5,
    'budget.keep.owner': '20%',
    'budget.keep.night': '20%',
    'budget.pace': false,
  });
  const clock = onClock(world, '2027-01-04T09:00Z');
  expect(await outcomes(clock, 4, 'self')).toBe('done,done,done,refused');
  await clock.call('send', { text: 'Still there?' });
  expect(clock.plan()).toMatchObject({ at: clock.now, purpose: 'answer' });
  expect(await outcomes(clock, 2, 'answer')).toBe('done,refused');
  expect(await outcomes(clock, 2, 'night')).toBe('done,refused');
});

test('an eager agent is paced across the day, and the owner is not', async () => {
  const world = await agent({ 'budget.day.wakes': 10 });
  world.script('echo "$SELFSAME_WAKE" > work.md; selfsame next 10m');
  const clock = onClock(world, '2027-01-04T00:00Z');
  await clock.wake();
  const times = [];
  for (let wakes = 0; wakes < 8; wakes++) {
    expect((await clock.wakeWhenDue()).outcome).toBe('done');
    times.push(new Date(clock.now).toISOString().slice(8, 16));
    if (wakes === 3)
      expect(await clock.wake('self')).toMatchObject({
        outcome: 'refused',
        reason: expect.stringContaining('budget.pace'),
      });
  }
  expect(times).toEqual([
    '04T00:10',
    '04T00:20',
    '04T04:00',
    '04T08:00',
    '04T12:00',
    '04T16:00',
    '04T20:00',
    '05T00:00',
  ]);
  expect(await outcomes(clock, 5, 'answer')).toBe('done,done,done,done,done');
});

test('a cap of zero means none, not unlimited', async () => {
  for (const key of ['budget.day.wakes', 'budget.wake.usd', 'budget.month.usd']) {
    const world = await agent({ [key]: 0 });
    expect(await world.wake()).toMatchObject({ outcome: 'refused', reason: `${key} is 0, which allows no wake.` });
  }
});
