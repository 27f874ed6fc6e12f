import { describe, expect, test } from 'vitest';
import { parseDuration } from '../../../src/base/text/quantity.ts';
import { editSettings, renderSettings } from '../../../src/kernel/settings/edit.ts';
import { describeProblem, parseSettings } from '../../../src/kernel/settings/parse.ts';
import { schema } from '../../support/schema.ts';
import { agent, DUMMY_KEY } from '../../support/world.ts';

const problems = (text) => parseSettings(schema, text).problems.map(describeProblem);

describe('reading', () => {
  test('every default is valid, and the generated file says just what the defaults do', () => {
    for (const key of schema.keys) expect(schema.get(key).type.read(schema.get(key).default), key).not.toBeUndefined();
    expect(parseSettings(schema, renderSettings(schema, {}))).toMatchObject({
      problems: [],
      values: parseSettings(schema, 'format: 1').values,
    });
  });

  test.each([
    [
      'format: 1\nwake:\n  min: 5m\n  timout: 3m\n',
      'line 4: there is no setting `wake.timout`. Did you mean `wake.timeout`?',
    ],
    ['format: 1\nbudgte:\n  day:\n    usd: 1\n', 'line 2: there is no setting `budgte`. Did you mean `budget`?'],
    ['format: 1\nwake.mxa: 1h\n', 'Did you mean `wake.max`?'],
    ['format: 1\nbudget.day.dollars: 1\n', 'Did you mean `budget.day.usd`?'],
    ['format: 1\nmodel: x\n', 'line 2: there is no setting `model`. Did you mean `engine.model`?'],
    ['format: 1\nwake:\n  min: 15\n', 'line 3: `wake.min` must be a duration with a unit'],
    ['format: 1\nwake:\n  min: -5m\n', 'line 3: `wake.min` must be a duration'],
    ['format: 1\nwake:\n  min: 2d\n', 'line 3: `wake.min` (2d) is longer than `wake.max` (1d)'],
    ['format: 1\nbudget:\n  day:\n    usd: 1,50\n', 'line 4: `budget.day.usd` must be a number of dollars'],
    ['format: 1\nbudget:\n  day: 5\n', 'line 3: `budget.day` is a group'],
    ['format: 1\ntimezone: Europe/Berln\n', 'line 2: `timezone` must be an IANA time zone'],
    ['format: 1\ntimezone: "+02:00"\n', 'line 2: `timezone` must be an IANA time zone'],
    ['format: 1\nengine:\n  command: sh -c true\n', 'line 3: `engine.command` must be a list'],
    ['format: 1\nwake.min: 5m\nwake:\n  min: 6m\n', 'line 4: `wake.min` is set twice'],
    ['format: 1\nwake:\n  min: 5m\nwake:\n  max: 6h\n', 'line 4: this name is already in the file'],
    ['format: 1\nwake:\n\tmin: 5m\n', 'line 3: Tabs are not allowed'],
    ['timezone: UTC\n', 'the line `format: 1` is missing'],
    ['', 'the line `format: 1` is missing'],
  ])('%j is named with its line', (text, expected) => {
    expect(problems(text)).toEqual([expect.stringContaining(expected)]);
  });

  test('takes values as people write them', () => {
    const text =
      'format: 1\nwake.min: 1 hour\nbudget: {day: {usd: $3, tokens: "1,500,000"}, pace: no}\nsandbox: {mode: Off}\nwake: {days: [Mon, friday]}\ntimezone: europe/berlin';
    expect(parseSettings(schema, text)).toMatchObject({
      problems: [],
      values: {
        timezone: 'Europe/Berlin',
        'wake.min': 3600_000,
        'budget.day.usd': 3,
        'budget.day.tokens': 1_500_000,
        'budget.pace': false,
        'sandbox.mode': 'off',
        'wake.days': [1, 5],
      },
    });
  });

  test('durations need a unit', () => {
    expect(['90s', '1h30m', '1.5h', '2 days'].map(parseDuration)).toEqual([90_000, 5_400_000, 5_400_000, 172_800_000]);
    for (const text of ['15', '-5m', 'soon', '', '5 parsecs', '1h30'])
      expect(parseDuration(text), text).toBeUndefined();
  });
});

describe('changing', () => {
  test('changes one line and keeps every comment', () => {
    const before = renderSettings(schema, {}).replace('# wake.min: 10m', 'wake.min: 10m # my note');
    expect(editSettings(schema, before, 'wake.min', '5m')).toBe(before.replace('min: 10m', 'min: 5m'));
    const withHours = editSettings(schema, before, 'wake.hours', '08:00-22:00');
    expect(withHours).toBe(before.replace('# wake.hours: null', 'wake.hours: 08:00-22:00'));
  });

  test('changes a setting where it is, in a file that nests them', () => {
    const before = 'format: 1\n\nwake:\n  # The soonest.\n  min: 10m\n';
    expect(editSettings(schema, before, 'wake.min', '5m')).toBe(before.replace('10m', '5m'));
    expect(editSettings(schema, before, 'wake.max', '2h')).toBe(`${before}  max: 2h\n`);
  });

  test('a new file sets only what was chosen, and any one comment can be switched on, and off again', () => {
    const fresh = renderSettings(schema, { timezone: 'Asia/Tokyo' });
    const keysIn = (text) => parseSettings(schema, text).entries.map(({ key }) => key);
    expect(keysIn(fresh)).toEqual(['format', 'timezone']);
    for (const key of schema.keys.slice(2)) {
      const switchedOn = fresh.replace(`\n# ${key}:`, `\n${key}:`);
      expect(keysIn(switchedOn)).toEqual(['format', 'timezone', key]);
      expect(problems(switchedOn)).toEqual([]);
      expect(editSettings(schema, switchedOn, key, undefined)).toBe(fresh);
    }
  });

  test('config set commits a good value, and refuses a bad one without a write', async () => {
    const world = await agent();
    await world.ok('config', 'set', 'budget.day', '{usd: 3, wakes: 5}');
    expect(await world.ok('config', 'get', 'budget.day.usd')).toBe('3\n');
    const head = world.git('rev-parse', 'HEAD');
    expect(await world.refused('config', 'set', 'wake.mn', '5m')).toContain('Did you mean `wake.min`?');
    expect(await world.refused('config', 'set', 'wake.min', '-5m')).toContain('must be a duration');
    expect(await world.refused('config', 'set', 'engine.command', '[a')).toContain('not valid YAML');
    expect(await world.refused('config', 'set', 'format', '2')).toContain('no longer open');
    expect(await world.refused('config', 'set', 'engine.command', `[x, ${DUMMY_KEY}]`)).toContain(
      'would hold a credential',
    );
    expect(world.git('rev-parse', 'HEAD')).toBe(head);
    world.expectSound();
  });

  test('a bad setting stops wakes, while status and repair still work and the budget is kept', async () => {
    const world = await agent({ 'budget.day.usd': 3 });
    world.write(
      'selfsame.yaml',
      `${world.read('selfsame.yaml').replace('# wake.timeout: 20m', 'wake.timeout: 20')}retired: true\n`,
    );
    expect(await world.wake()).toMatchObject({
      outcome: 'refused',
      reason: expect.stringMatching(/line \d+: `wake.timeout`/),
    });
    expect(world.launches()).toBe(0);
    expect(await world.ok('status')).toMatch(/of \$3\.00[\s\S]*no setting `retired`/);
    expect(await world.refused('doctor')).toContain('FAIL');
    await world.ok('config', 'set', 'wake.timeout', '20m');
    await world.ok('config', 'unset', 'retired');
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  });
});
