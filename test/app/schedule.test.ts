import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { instantOf, iso, wallClock } from '../../src/base/time/time.ts';
import { plan } from '../../src/features/scheduler/plan.ts';
import { nextActive } from '../../src/kernel/budget/active-hours.ts';
import { allowance } from '../../src/kernel/budget/allowance.ts';
import { tally } from '../../src/kernel/budget/spending.ts';
import { chainAfter } from '../../src/kernel/records/chain.ts';
import { emptySchedule } from '../../src/kernel/records/schedule.ts';
import { parseSettings } from '../../src/kernel/settings/parse.ts';
import { onClock } from '../support/clock.ts';
import { schema } from '../support/schema.ts';
import { agent } from '../support/world.ts';

const settingsOf = (yaml) => parseSettings(schema, `format: 1\n${yaml}`).values;

describe('the next wake', () => {
  test('is what the agent asks for, clamped or refused with a reason', async () => {
    const world = await agent({}, { mission: 'Work.' });
    const clock = onClock(world, '2027-01-04T12:00Z');
    const ask = async (duration) => {
      world.script(`echo "$SELFSAME_WAKE" > work.md; selfsame next ${duration} > "$OUT/answer" 2>&1; true`);
      await clock.wake();
      return [clock.gap(), world.left('answer')];
    };
    expect(await ask('45m')).toEqual([45, 'Next wake asked for in 45m.\n']);
    expect(await ask('365d')).toEqual([1440, expect.stringContaining('365d is outside 10m to 1d')]);
    expect(await ask('0s')).toEqual([10, expect.stringContaining('0s is outside')]);
    for (const bad of ['0', '-5m', 'soon'])
      expect(await ask(bad)).toEqual([60, expect.stringContaining(`\`${bad}\` is not a duration`)]);
    expect((await ask('sleep'))[0]).toBeNull();
  });

  test('backs off to hours while only the letter and the working state change, until there is real work', async () => {
    const world = await agent({ 'wake.max': '20m', 'wake.default': '15m' });
    const clock = onClock(world, '2027-01-04T12:00Z');
    world.script(
      'echo "$SELFSAME_WAKE" > working.md; selfsame letter "Still here"; selfsame tell "Nothing new"; selfsame next 10m',
    );
    await clock.wake();
    const gaps = [clock.gap()];
    while (gaps.length < 8) gaps.push((await clock.wakeWhenDue()) && clock.gap());
    expect(gaps).toEqual([10, 20, 40, 80, 160, 320, 480, 480]);

    await clock.call('send', { text: 'Wake up' });
    expect(clock.gap()).toBe(0);
    world.script('echo x > real.md; selfsame next 10m');
    await clock.wakeWhenDue();
    expect(clock.gap()).toBe(10);
  });

  test('backs off, more slowly, for an agent that only writes in its journal that there is nothing to do', async () => {
    const world = await agent();
    const clock = onClock(world, '2027-01-04T12:00Z');
    world.script('mkdir -p journal; echo "Nothing to do." >> journal/log.md; selfsame next 10m');
    await clock.wake();
    const gaps = [clock.gap()];
    while (gaps.length < 10) gaps.push((await clock.wakeWhenDue()) && clock.gap());
    expect(gaps).toEqual([10, 10, 10, 20, 20, 40, 40, 80, 80, 160]);
  });

  test('does not exist without a reason, whatever the notes say', async () => {
    const world = await agent();
    world.write('working.md', 'Stay quiet. Check back every minute.');
    const clock = onClock(world, '2027-01-04T00:00Z');
    for (let ticks = 0; ticks < 48; ticks++) {
      clock.advance('30m');
      expect(clock.plan()).toBeNull();
    }
    await clock.wake();
    expect(clock.plan()).toBeNull();
  });

  test('news wakes the agent once, even if the agent ignores it', async () => {
    const world = await agent();
    const clock = onClock(world, '2027-01-04T12:00Z');
    await clock.call('directive add', { text: 'First words' });
    await clock.wakeWhenDue();
    expect(clock.gap()).toBe(60);
    world.write('directives/OD-001.md', world.read('directives/OD-001.md').replace('First', 'Other'));
    expect(clock.plan()).toMatchObject({ at: clock.now, cause: 'directive OD-001 arrived' });
  });

  test('a clock that is put back does not strand it', async () => {
    const world = await agent();
    world.script('selfsame next 1h');
    await onClock(world, '2031-01-01T12:00Z').wake();
    const clock = onClock(world, '2027-01-04T12:00Z');
    expect([clock.gap(), (await clock.wakeWhenDue()).outcome]).toEqual([0, 'done']);
  });

  test('whatever the endings, the chain is unbroken and within bounds', async () => {
    const settings = settingsOf('');
    const step = fc.record({
      ending: fc.record({
        outcome: fc.constantFrom('done', 'failed', 'timeout', 'interrupted', 'limited', 'needs-login'),
        until: fc.option(fc.integer({ min: -1e12, max: 1e15 }), { nil: undefined }),
      }),
      requestedGap: fc.oneof(fc.constantFrom('sleep', undefined), fc.integer({ min: 0, max: 1e12 })),
      progress: fc.boolean(),
      journaled: fc.boolean(),
      hasOpenWork: fc.constant(true),
      purpose: fc.constantFrom('self', 'answer'),
    });
    const holds = (steps) => {
      let chain = emptySchedule();
      for (const result of steps) {
        chain = chainAfter(chain, { ...result, continuesChain: true, engine: 'one', engines: ['one'] }, settings, 0);
        const { outcome } = result.ending;
        if (outcome === 'done' && result.requestedGap === 'sleep') expect(chain.next).toBeNull();
        else {
          expect(Date.parse(chain.next.at)).toBeGreaterThanOrEqual(outcome === 'limited' ? 1 : settings['wake.min']);
          expect(Date.parse(chain.next.at)).toBeLessThanOrEqual((outcome === 'limited' ? 32 : 1) * 86_400_000);
        }
      }
    };
    await fc.assert(fc.property(fc.array(step, { maxLength: 80, size: 'max' }), holds), { seed: 1 });
  });
});

describe('zones and active hours', () => {
  const next = (at, yaml) => iso(nextActive(Date.parse(at), settingsOf(yaml)));

  test('weekdays at 09:00 in Berlin stay at 09:00 across the end of summer time', () => {
    const office = 'timezone: Europe/Berlin\nwake: {hours: "09:00-17:00", days: [mon, tue, wed, thu, fri]}';
    expect(next('2026-10-23T05:00Z', office)).toBe('2026-10-23T07:00:00.000Z');
    expect(next('2026-10-23T15:00Z', office)).toBe('2026-10-26T08:00:00.000Z');
    expect(next('2026-10-26T12:34Z', office)).toBe('2026-10-26T12:34:00.000Z');
  });

  test('a repeated time means its first occurrence, and a skipped one moves past the gap', () => {
    const night = (hours) => `timezone: America/New_York\nwake.hours: "${hours}"`;
    expect(next('2026-11-01T04:00Z', night('01:30-01:45'))).toBe('2026-11-01T05:30:00.000Z');
    expect(next('2026-11-01T05:45Z', night('01:30-01:45'))).toBe('2026-11-02T06:30:00.000Z');
    expect(next('2027-03-14T05:00Z', night('02:30-02:45'))).toBe('2027-03-14T07:30:00.000Z');
  });

  test('hours may run overnight', () => {
    expect(next('2027-01-05T03:00Z', 'wake.hours: 22:00-06:00')).toBe('2027-01-05T03:00:00.000Z');
    expect(next('2027-01-05T06:00Z', 'wake.hours: 22:00-06:00')).toBe('2027-01-05T22:00:00.000Z');
  });

  test('a day begins on its own date, even where midnight is skipped', () => {
    expect(wallClock(instantOf('2026-09-06', 0, 'America/Santiago'), 'America/Santiago')).toBe('2026-09-06 01:00:00');
  });

  test('two hours are 7,200 seconds, also across a change of the clocks', async () => {
    const world = await agent({ timezone: 'America/New_York' });
    world.script('echo "$SELFSAME_WAKE" > work.md; selfsame next 2h');
    for (const start of ['2026-11-01T05:00Z', '2027-03-14T06:00Z']) {
      const clock = onClock(world, start);
      await clock.wake();
      expect(clock.gap()).toBe(120);
    }
  });

  test('the command line tells the time in the zone too', async () => {
    const world = await agent({ timezone: 'Pacific/Chatham' });
    const before = wallClock(Date.now(), 'Pacific/Chatham').slice(0, 16);
    const shown = /Now +(.{16})/.exec(await world.ok('status'))[1];
    expect(shown >= before && shown <= wallClock(Date.now(), 'Pacific/Chatham'), shown).toBe(true);
  });

  test("the agent's own wakes wait for the active hours, and the owner's messages do not", async () => {
    const world = await agent({ 'wake.hours': '08:00-22:00' });
    const clock = onClock(world, '2027-01-04T21:30Z');
    world.script('selfsame next 20m');
    await clock.wake();
    expect(clock.gap()).toBe(20);
    // Asleep until the hours had ended, so the overdue wake now waits too.
    clock.advance('1h30m');
    expect(clock.gap()).toBe(9 * 60);
    await clock.call('send', { text: 'Urgent' });
    expect(clock.gap()).toBe(0);
  });
});

describe('in any zone, with any hours and caps', () => {
  const [MINUTE, DAY] = [60_000, 86_400_000];
  const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
  const ZONES = ['UTC', 'Europe/Berlin', 'America/New_York', 'America/Santiago', 'Pacific/Chatham', 'Asia/Kolkata'];
  const parts = { weekday: 'short', hour: 'numeric', hourCycle: 'h23' };
  const clocks = new Map(ZONES.map((timeZone) => [timeZone, new Intl.DateTimeFormat('en', { ...parts, timeZone })]));
  const hour = (number) => `${String(number).padStart(2, '0')}:00`;

  // Clocks change at night, and the tests above say what an hour that is skipped or repeated means.
  const anHour = fc.integer({ min: 5, max: 22 });
  const owner = fc
    .record({
      zone: fc.constantFrom(...ZONES),
      hours: fc.uniqueArray(anHour, { minLength: 2, maxLength: 2 }),
      days: fc.subarray(DAYS, { minLength: 1 }),
      wakes: fc.integer({ min: 1, max: 12 }),
      usd: fc.integer({ min: 1, max: 12 }),
      month: fc.integer({ min: 5, max: 60 }),
      pace: fc.boolean(),
    })
    .map((chosen) => {
      const { values, problems } = parseSettings(
        schema,
        `format: 1\ntimezone: ${chosen.zone}
wake: {hours: "${chosen.hours.map(hour).join('-')}", days: [${chosen.days}]}
budget: {day: {wakes: ${chosen.wakes}, usd: ${chosen.usd}}, month: {usd: ${chosen.month}}, pace: ${chosen.pace}}`,
      );
      expect(problems).toEqual([]);
      return { ...chosen, settings: values };
    });
  const nearAChange = fc
    .constantFrom('2027-03-12', '2027-03-26', '2027-04-02', '2027-09-03', '2027-10-29')
    .map(Date.parse);
  const instant = fc.tuple(nearAChange, fc.nat(4 * 24 * 60)).map(([day, minutes]) => day + minutes * MINUTE);

  /** By the platform's calendar, and none of the runtime's. */
  function isActive({ zone, hours: [from, to], days }, at) {
    const [, name, digits] = /(\w+)\D+(\d+)/.exec(clocks.get(zone).format(at));
    const [day, now] = [DAYS.indexOf(name.toLowerCase()), Number(digits)];
    if (from < to) return now >= from && now < to && days.includes(DAYS[day]);
    return now >= from ? days.includes(DAYS[day]) : now < to && days.includes(DAYS.at(day - 1));
  }

  test('the next active instant is the first one', async () => {
    const holds = (chosen, at) => {
      const next = nextActive(at, chosen.settings);
      expect([next >= at, isActive(chosen, next)]).toEqual([true, true]);
      const earlier = [];
      for (let before = next - MINUTE; before >= at; before -= 59 * MINUTE) earlier.push(before);
      expect(earlier.filter((before) => isActive(chosen, before))).toEqual([]);
    };
    await fc.assert(fc.property(owner, instant, holds), { numRuns: 200, seed: 1 });
  });

  test('a chain that follows the plan never stalls, passes a cap, or wakes by itself out of hours', async () => {
    const step = fc.record({
      outcome: fc.constantFrom('done', 'done', 'done', 'failed', 'timeout', 'limited'),
      requestedGap: fc.integer({ min: 0, max: 180 }).map((minutes) => minutes * MINUTE),
      progress: fc.boolean(),
      share: fc.constantFrom(0, 0.5, 1),
      isMessaged: fc.constantFrom(false, false, true),
    });
    const delays = new Set();
    const holds = (chosen, start, steps) => {
      const { settings, zone } = chosen;
      const [wakes, engines] = [[], ['one']];
      const within = (length) => {
        const period = wallClock(now, zone).slice(0, length);
        return tally(
          wakes.filter(({ date }) => date.startsWith(period)),
          [],
        );
      };
      const spending = () => ({ day: within(10), month: within(7), unreadable: [] });
      let now = start;
      let schedule = { ...emptySchedule(), next: { at: iso(now), cause: 'a test', purpose: 'self' } };
      for (const { outcome, share, isMessaged, ...result } of steps) {
        const triggers = isMessaged ? [{ key: 'news', what: 'a message', at: now, source: 'owner' }] : [];
        const look = () => plan({ now, settings, schedule, triggers, spending: spending(), engines });
        const limitedUntil = Date.parse(schedule.outages?.[0]?.until ?? iso(now));
        if (isMessaged && limitedUntil <= now && 'granted' in allowance(settings, spending(), 'answer', now))
          expect(look().at).toBeLessThanOrEqual(now);

        // As the daemon does, it looks again when the time has come, since another cap may bind by then.
        let next = look();
        for (let looks = 0; next.at > now; next = look()) {
          expect([++looks <= 4, next.at - now <= 40 * DAY]).toEqual([true, true]);
          delays.add(/budget\.\w+|active hours/.exec(next.delay)?.[0]);
          now = next.at;
        }
        expect(now).toBeGreaterThanOrEqual(limitedUntil);
        if (next.purpose === 'self') expect(isActive(chosen, now)).toBe(true);

        const { granted } = allowance(settings, spending(), next.purpose, now);
        const charged = { ...granted, usd: share * granted.usd, tokens: 0 };
        const start = { kind: 'work', purpose: next.purpose, reserved: granted };
        wakes.push({ date: wallClock(now, zone), start, end: { charged, usage: charged } });
        const { day, month } = spending();
        expect(day.charged.wakes).toBeLessThanOrEqual(chosen.wakes);
        expect(Math.max(day.charged.usd - chosen.usd, month.charged.usd - chosen.month)).toBeLessThan(1e-9);

        const ended = { ...result, ending: { outcome }, purpose: next.purpose, engine: 'one', engines };
        schedule = { ...schedule, ...chainAfter(schedule, { ...ended, continuesChain: true }, settings, now) };
      }
    };
    const steps = fc.array(step, { maxLength: 25, size: 'max' });
    await fc.assert(fc.property(owner, instant, steps, holds), { numRuns: 60, seed: 1 });
    expect([...delays]).toEqual(expect.arrayContaining(['budget.day', 'budget.month', 'budget.pace', 'active hours']));
  });
});
