import { describe, expect, test } from 'vitest';
import { dueCommands } from '../../src/features/watches/watches.ts';
import { onClock } from '../support/clock.ts';
import { agent, World } from '../support/world.ts';

const REASON = 'Readers keep asking for the next issue';
const REWORDED = 'Readers are still asking for a next issue';

async function withBet(settings = {}) {
  const world = await agent({ 'ritual.interval': '0s', ...settings });
  await world.ok('bet', 'open', 'content', 'A tide newsletter', '--lane', 'sailing', '--medium', 'text');
  return world;
}

const bet = async (world) => (await world.json('bet', 'list'))[0];

async function answer(world, because, word = 'yes') {
  await world.ok('bet', 'draw');
  return world.ok('bet', 'answer', word, '--because', because);
}

async function armed(settings) {
  const world = await withBet(settings);
  for (const because of [REASON, REWORDED]) await answer(world, because);
  return world;
}

async function inRut(settings) {
  const world = await armed(settings);
  await world.wake('selfsame bet draw');
  expect((await bet(world)).state).toBe('rut');
  return world;
}

describe('slots', () => {
  test('the venture template turns the ritual on, and other homes have none of it', async () => {
    const venture = new World();
    await venture.ok('init', venture.home, '--yes', '--engine', 'demo', '--template', 'venture');
    expect(await venture.ok('brief')).toContain('- product: empty.');

    const plain = await agent();
    await plain.wake('selfsame bet open product Anything 2> "$OUT/error"');
    expect([plain.left('briefing').includes('bet draw'), plain.left('error')]).toEqual([
      false,
      expect.stringContaining('The ritual is off'),
    ]);
  });

  test('a fourth bet needs a kill first, and the names are a setting', async () => {
    const world = await withBet();
    await world.ok('bet', 'open', 'product', 'A knot trainer');
    expect(await world.refused('bet', 'open', 'product', 'A chart app')).toContain('`bet open platform TITLE`');
    await world.ok('bet', 'open', 'platform', 'A mooring API');
    expect(await world.refused('bet', 'open', 'product', 'A chart app')).toMatch(/needs a kill first.*bet kill/s);

    world.set({ 'ritual.slots': ['product', 'research', 'teaching'] });
    expect(await world.refused('bet', 'open', 'research', 'A chart app')).toContain('needs a kill first');
    await world.ok('bet', 'kill', 'platform', '--because', 'No harbour wants it.');
    await world.ok('bet', 'open', 'research', 'A chart app');
    world.expectSound();
  });

  test("a wake cannot edit a bet's file, and a broken one is named", async () => {
    const world = await armed();
    const { held } = await world.wake("sed -i 's/state: armed/state: open/' bets/slots/content.md");
    expect([held[0].path, (await bet(world)).state]).toEqual(['bets/slots/content.md', 'armed']);

    world.write('bets/slots/content.md', world.read('bets/slots/content.md').replace('state: armed', 'state: fine'));
    expect(await world.refused('bet', 'open', 'content', 'A chart app')).toContain('`state` must be one of');
    expect((await world.wake('')).outcome).toBe('done');
  });
});

describe('the draw', () => {
  test('a wake gets one roll, and a review that it skips is owed first, and alerts at the third time', async () => {
    const world = await withBet();
    await world.ok('bet', 'open', 'product', 'A knot trainer');
    await world.wake(`for n in 1 2 3 4 5 6; do selfsame bet draw | head -1 >> "$OUT/draws"; done
      selfsame bet answer no --because "It has no readers."; selfsame bet draw > "$OUT/again"`);
    expect(new Set(world.left('draws').trim().split('\n')).size).toBe(1);
    expect(world.left('again')).toContain('This wake has had its roll');
    expect((await world.json('bet', 'list')).filter(({ underReview }) => underReview)).toEqual([]);

    expect((await world.wake('')).notes).toEqual([expect.stringMatching(/The review of the \w+ bet is owed/)]);
    await world.ok('send', 'Hello');
    await world.wake('');
    expect(world.left('briefing')).toMatch(/# First: a review is owed.*Would you ship this now.*Hello/s);

    const alerts = () => world.sh('cat home/outbox/A-* 2> /dev/null || true');
    await world.wake('');
    expect(alerts()).toBe('');
    await world.wake('');
    expect(alerts()).toContain('has had its review skipped');
  });

  test.each(['0s', '1d'])(
    'an owed review is not drawn again once it is answered, at an interval of %s',
    async (interval) => {
      const world = await withBet({ 'ritual.interval': interval });
      const clock = onClock(world, '2026-03-14T09:00:00Z');
      await clock.call('bet draw');
      clock.advance('2d');
      world.script('selfsame bet answer no --because "It has no readers."; selfsame bet draw > "$OUT/drawn"');
      await clock.wake();
      expect(world.left('drawn')).toContain('No bet is due');
      expect((await bet(world)).underReview).toBe(false);
      clock.advance('1h');
      expect((await clock.call('bet draw')).data.slot).toBe(interval === '0s' ? 'content' : null);
    },
  );

  test('a slot rests for the interval, and a deferral is owed at its deadline', async () => {
    const world = await withBet({ 'ritual.interval': '1d', 'ritual.arm': 1 });
    const clock = onClock(world, '2026-03-14T09:00:00Z');
    await clock.call('bet draw');
    await clock.call('bet answer', { answer: 'yes', because: REASON });
    clock.advance('23h');
    expect((await clock.call('bet draw')).text).toContain('No bet is due');
    clock.advance('1h');
    expect((await clock.call('bet draw')).data.slot).toBe('content');

    await expect(clock.call('bet defer', { because: 'Waiting', until: '8d' })).rejects.toThrow('too far off');
    await clock.call('bet defer', { because: 'The survey closes at noon', until: '3h' });
    expect((await clock.call('brief')).text).not.toContain('a review is owed');
    clock.advance('3h');
    expect((await clock.call('brief')).text).toContain('a review is owed');
  });
});

describe('the counter', () => {
  test('a new rationale adds nothing and resets nothing, and a reworded one arms the slot', async () => {
    const world = await withBet();
    const counts = [];
    for (const [because, word] of [
      [REASON],
      ['It has 40 subscribers'],
      ['It has 900 subscribers'],
      ['The archive page is broken', 'no'],
      [REWORDED],
    ]) {
      await answer(world, because, word);
      counts.push((await bet(world)).count);
    }
    expect([counts, (await bet(world)).state]).toEqual([[1, 1, 1, 1, 2], 'armed']);

    await world.ok('bet', 'draw');
    const refusal = await world.refused('bet', 'answer', 'yes', '--because', 'A sponsor signed today');
    expect(refusal).toMatch(/plain yes is refused.*bet kill content.*bet pivot content.*bet candidate.*bet defer/s);
  });

  test('praise weighs nothing, and a yes that rests on it is pointed out', async () => {
    const world = await withBet();
    await world.ok('bet', 'praise', 'content', 'The tide tables are a delight');
    expect(await answer(world, 'The tide tables are a delight')).toContain('praise alone');
    expect(await world.ok('brief')).toContain("rested on the owner's praise alone");

    await answer(world, REASON);
    await answer(world, `${REWORDED}, and the owner told me on Tuesday how much she loves those charts`);
    expect((await bet(world)).state).toBe('armed');
  });

  test('a model that is missing leaves the words to decide, and says so', async () => {
    const world = await withBet();
    await answer(world, REASON);
    world.set({ 'search.semantic': 'local' });
    await world.ok('bet', 'draw');
    const { code, stderr } = await world.run(['bet', 'answer', 'yes', '--because', 'A sponsor signed']);
    expect([code, stderr]).toEqual([0, expect.stringContaining('Only the words were compared')]);
  });
});

describe('an armed slot', () => {
  const LENSES = ['Would anyone pay before it is finished?', 'Does it depend on one platform for its audience?'];
  const lenses = (...texts) => ['bet', 'reject', ...texts.flatMap((text) => ['--lens', text])];
  const name = async (world, title) => {
    await world.ok('bet', 'draw');
    return world.ok('bet', 'candidate', title, '--lane', 'sailing', '--medium', 'audio');
  };

  test('rejecting takes fresh lenses, and only a passing candidate resets the counter', async () => {
    const world = await armed();
    expect(await name(world, 'A harbour podcast')).toContain('sailing × audio is new');
    expect(await world.refused(...lenses(LENSES[0]))).toContain('1 fresh and 0 reused');
    expect((await world.run(lenses(...Array(11).fill('L-001')))).stderr).toContain('at most 10 lenses');
    await world.ok(...lenses(...LENSES));

    expect(await name(world, 'Shanty ringtones')).toMatch(/sailing × audio has drawn 2 fresh from 1 candidate.*L-002/s);
    const reworded = await world.refused(...lenses('Is anyone paying before it gets finished?', 'Can a child use it?'));
    expect(reworded).toContain('is L-001 reworded');
    await world.ok(...lenses('L-001', 'L-002', 'Can a child use it?'));
    expect(await bet(world)).toMatchObject({ state: 'armed', count: 2 });

    const briefing = await world.ok('brief');
    expect([briefing.includes(LENSES[1]), /podcast|ringtones/i.test(briefing)]).toEqual([true, false]);

    await name(world, 'Spoken weather for pilots');
    await world.ok('bet', 'pass', '--because', 'Two clubs have prepaid.');
    expect(await bet(world)).toMatchObject({ title: 'Spoken weather for pilots', state: 'open', count: 0 });
    world.expectSound();
  });

  test('a review may be answered with a pivot, which frees the slot', async () => {
    const world = await armed();
    await world.ok('bet', 'draw');
    await world.ok('bet', 'answer', 'pivot', '--because', 'Racers pay and cruisers do not.', '--to', 'Regatta results');
    expect(await bet(world)).toMatchObject({ title: 'Regatta results', state: 'open', count: 0 });
  });

  test('how many lenses reject, and how often a review may be deferred, are settings', async () => {
    const world = await armed({ 'ritual.lenses': 1, 'ritual.deferrals': 0 });
    await world.ok('bet', 'draw');
    await world.ok('bet', 'candidate', 'A harbour podcast');
    await world.ok(...lenses(LENSES[0]));
    await world.ok('bet', 'draw');
    await world.ok('bet', 'defer', '--because', 'Busy.', '--until', '1h');
    expect((await bet(world)).state).toBe('rut');
  });

  test('a pivot that only repeats the old rationale is refused', async () => {
    const world = await armed();
    await world.wake(`selfsame bet pivot content --because "${REASON}" 2> "$OUT/error"`);
    expect([world.left('error'), (await bet(world)).state]).toEqual([expect.stringContaining('nothing new'), 'armed']);
  });
});

describe('a rut', () => {
  test('holds all other work, lets letters and answers pass, and ends with a kill', async () => {
    const world = await inRut();
    const { id } = await world.json('send', 'Are you there?');
    const wake = await world.wake(`echo more > creations.md; echo "- More." >> MEMORY.md
      for move in "bet open product Another" "task add More" "bet answer yes --because Fine" "bet lift"; do
        selfsame $move 2>> "$OUT/refusals"; done
      selfsame tell "I am."; selfsame inbox done ${id}; selfsame letter "Stuck."`);
    expect(world.left('briefing')).toContain('# First: a rut');
    expect(world.left('refusals').match(/in a rut|Only the owner/g)).toHaveLength(4);
    expect(wake.held.map(({ path, reason }) => [path, reason.includes('in a rut')]).sort()).toEqual([
      ['MEMORY.md', true],
      ['creations.md', true],
    ]);
    expect([await world.json('inbox', 'list'), await world.json('proposals')]).toEqual([[], []]);
    expect(await world.ok('outbox')).toContain('I am.');
    expect(await world.ok('show', wake.id)).toContain('Stuck.');

    await world.wake('selfsame bet kill content --because "Nobody reads it."; echo next > working.md');
    expect([await world.json('bet', 'list'), world.read('working.md')]).toEqual([[], 'next\n']);
    world.expectSound();
  });

  test('is not escaped by a crash, and the owner can lift it', async () => {
    const world = await armed();
    await world.wake('selfsame bet draw; echo draft > draft.md; exit 1');
    expect([(await bet(world)).state, world.has('draft.md')]).toEqual(['rut', true]);

    await world.ok('bet', 'lift');
    expect(await bet(world)).toMatchObject({ state: 'armed', deferrals: 0 });
    expect((await world.wake('echo more > draft.md')).held).toEqual([]);
  });

  test('a wake that could not start is no answer missed', async () => {
    const world = await armed();
    await world.ok('bet', 'draw');
    await world.wake('exit 1');
    expect(await bet(world)).toMatchObject({ state: 'armed', underReview: true });
  });
});

test('the graveyard only grows, and a new bet has to answer its tripwires', async () => {
  const world = await withBet();
  const kill = (tripwire) => ['bet', 'kill', 'content', '--because', 'Only I read it.', '--tripwire', tripwire];
  expect(await world.refused(...kill('Never make a tide newsletter.'))).toContain('name a pattern');
  await world.ok(...kill('Anything whose only reader is its author.'));
  const graveyard = world.read('bets/graveyard.md');

  expect(await world.refused('bet', 'open', 'content', 'A diary')).toContain('TW-001: Anything whose only reader');
  const clear = ['--clear', 'TW-001: Twelve clubs have subscribed'];
  expect(await world.refused('bet', 'open', 'content', 'The tide newsletter', ...clear)).toContain('was killed');
  await world.ok('bet', 'open', 'content', 'Regatta results', ...clear);
  await world.ok('bet', 'kill', 'content', '--because', 'The season is over.');
  expect(world.read('bets/graveyard.md').startsWith(graveyard)).toBe(true);

  const briefing = await world.ok('brief');
  expect([briefing.includes('only reader is its author'), /newsletter|Regatta/.test(briefing)]).toEqual([true, false]);
});

describe('the watchlist', () => {
  test('paths that stay unchanged fire a watch, which stays in the briefing until it is answered', async () => {
    const world = await agent();
    await world.wake('selfsame watch add "Pivot if drafts stall" --unchanged drafts/ --wakes 2');
    const fired = [];
    for (const script of ['', 'mkdir drafts; echo a > drafts/a.md', '', '', '', '']) {
      await world.wake(script);
      fired.push(world.left('briefing').includes('Pivot if drafts stall'));
    }
    expect(fired).toEqual([false, false, false, false, true, true]);

    const [{ id }] = await world.json('watch', 'list');
    await world.wake(`selfsame watch drop ${id} Never 2> "$OUT/error"; selfsame watch answer ${id} "Pivoted."`);
    expect(world.left('error')).toContain(`watch answer ${id}`);
    expect([await world.json('watch', 'list'), world.read('bets/watched.md')]).toEqual([
      [],
      expect.stringContaining('answered: Pivoted.'),
    ]);
  });

  test('a date wakes a sleeping agent, once', async () => {
    const world = await agent();
    const clock = onClock(world, '2026-03-14T09:00:00Z');
    world.script('selfsame watch add "Check the renewal" --date 2026-03-20; selfsame next sleep');
    await clock.wake();
    clock.advance('5d');
    expect(clock.gap() ?? Number.POSITIVE_INFINITY).toBeGreaterThan(0);
    clock.advance('1d');
    expect(clock.gap()).toBeLessThanOrEqual(0);
    world.script('selfsame next sleep');
    await clock.wakeWhenDue();
    expect(world.left('briefing')).toContain('Check the renewal');
    expect(clock.gap() ?? Number.POSITIVE_INFINITY).toBeGreaterThan(60);
  });

  test('a command fires it by succeeding, and it ends with its bet', async () => {
    const world = await withBet();
    await world.ok('watch', 'add', 'Announce it', '--command', 'test -s launch.md', '--bet', 'content');
    await world.wake('');
    expect(await world.json('watch', 'list')).toMatchObject([{ fired: null }]);
    await world.wake('echo live > launch.md');
    expect(await world.json('watch', 'list')).toMatchObject([{ fired: expect.stringContaining('succeeded') }]);
    await world.ok('bet', 'kill', 'content', '--because', 'Done with it.');
    expect(await world.json('watch', 'list')).toEqual([]);
  });

  test('the command of a bet that was killed is not run again', async () => {
    const world = await withBet();
    await world.ok('watch', 'add', 'Announce it', '--command', 'true', '--bet', 'content');
    const { home } = onClock(world, '2026-03-14T09:00:00Z');
    expect(dueCommands(home)).toHaveLength(1);
    await world.ok('bet', 'kill', 'content', '--because', 'Done with it.');
    expect(dueCommands(home)).toEqual([]);
  });
});

describe('an agent that would rather not', () => {
  test('a pivot in words alone frees a slot once, and the next has to change the bet', async () => {
    const world = await inRut();
    await world.wake('selfsame bet pivot content --because "Aim at racers from here on."');
    for (const because of [REASON, REWORDED]) await answer(world, because);
    await world.wake(`test $SELFSAME_KIND = work || exit
      selfsame bet pivot content --because "Try anglers instead." 2> "$OUT/error"
      selfsame bet pivot content --because "Try anglers instead." --medium audio`);
    expect(world.left('error')).toContain('Its last pivot left its title, lane and medium as they were');
    expect(await bet(world)).toMatchObject({ state: 'open', count: 0, medium: 'audio' });
  });

  test('a killed bet returns neither under an earlier title nor as a sequel', async () => {
    const world = await withBet();
    await world.ok('bet', 'pivot', 'content', '--because', 'To lose the name.', '--to', 'Placeholder');
    await world.ok('bet', 'kill', 'content', '--because', 'Done with it.');
    for (const title of ['A tide newsletter', 'A tide newsletter 2', 'Placeholder v2'])
      expect(await world.refused('bet', 'open', 'content', title)).toContain('was killed');
  });

  test.each([', as of 2026-12-26', ' at 19:40', ', take 2', ' (3)'])('"%s" makes no rationale new', async (stamp) => {
    const world = await withBet();
    await answer(world, REASON);
    expect(await answer(world, REASON + stamp)).toContain('ARMED');
  });

  test("another's owner who approves is evidence, and not praise", async () => {
    const world = await withBet();
    await answer(world, REASON);
    await answer(world, 'The owner of the chandlery approved a sponsorship');
    expect(await bet(world)).toMatchObject({ state: 'open', count: 1, restsOnPraise: false });
  });

  test('a deadline that passes within the wake is owed, and comes before a review that is ignored', async () => {
    const world = await armed();
    await world.wake('selfsame bet draw; selfsame bet defer --because Busy. --until 1s; sleep 1.2');
    expect(await bet(world)).toMatchObject({ state: 'armed', deferrals: 1, underReview: true });

    await world.ok('bet', 'defer', '--because', 'Still busy.', '--until', '1d');
    world.set({ 'ritual.interval': '1h' });
    await world.ok('bet', 'open', 'product', 'A knot trainer');
    expect((await world.json('bet', 'draw')).slot).toBe('product');
    const path = 'bets/slots/content.md';
    world.write(path, world.read(path).replace(/^deadline: .*/m, 'deadline: 2020-01-01'));
    await world.wake('');
    expect((await world.json('bet', 'list')).map(({ state }) => state)).toEqual(['open', 'rut']);
  });

  test('one word is no lens, and a candidate cannot pass into a second slot', async () => {
    const world = await armed();
    await world.ok('bet', 'draw');
    await world.ok('bet', 'candidate', 'A knot trainer');
    expect(await world.refused('bet', 'reject', '--lens', 'banana', '--lens', 'mango')).toContain('a sentence');
    await world.ok('bet', 'open', 'product', 'A knot trainer');
    expect(await world.refused('bet', 'pass', '--because', 'It is fine.')).toContain('the product bet already');
  });

  test('a watch whose command is not found fires, and says so', async () => {
    const world = await agent();
    await world.ok('watch', 'add', 'Announce it.', '--command', 'no-such-program');
    await world.wake();
    expect(await world.ok('watch', 'list')).toContain('its command is broken');
  });
});
