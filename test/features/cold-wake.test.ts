// The ritual's second opinion on whether a reason repeats an earlier one. The cold wake's answers are scripted.
import { expect, test } from 'vitest';
import { AS_CLAUDE, costing, prints } from '../support/claude-output.ts';
import { byKind, launchesOf } from '../support/night.ts';
import { agent } from '../support/world.ts';

const REASON = 'Readers keep asking for the next issue';
const IN_OTHER_WORDS = 'Subscribers want more editions';

async function afterAYes(settings = {}, because = REASON) {
  const world = await agent({ 'ritual.interval': '0s', ...settings });
  await world.ok('bet', 'open', 'content', 'A tide newsletter');
  await world.ok('bet', 'draw');
  await world.ok('bet', 'answer', 'yes', '--because', because);
  return world;
}

const yes = (because) => `selfsame bet draw; selfsame bet answer yes --because "${because}" > "$OUT/reply" 2>&1`;
const counter = async (world) => (await world.json('bet', 'list'))[0].count;

test('a reason that shares no word with an earlier one is counted when a cold wake calls it a repeat', async () => {
  const world = await afterAYes();
  await world.ok('send', 'CONTEXT in the inbox');
  byKind(world, { work: yes(IN_OTHER_WORDS), compare: 'echo x > made.md; selfsame tell Hi; echo "A: 1"' });
  const { id } = await world.wake();
  expect(world.left('reply')).toContain('That repeats an earlier rationale');
  expect(await counter(world)).toBe(2);
  expect(world.left('compare')).toContain(`1. "${REASON}"`);
  expect(world.left('compare')).toContain(`A, to compare with 1: "${IN_OTHER_WORDS}"`);
  expect(world.left('compare')).not.toMatch(/CONTEXT|tide newsletter/);
  expect(Buffer.byteLength(world.left('compare'))).toBeLessThan(1700);
  expect((await world.json('log'))[0]).toMatchObject({ kind: 'compare', parent: id });
  expect(world.has('made.md')).toBe(false);
  expect(await world.json('outbox')).toEqual([]);
  world.expectSound();
});

test('another point in nearly the same words is not counted when the cold wake calls it new', async () => {
  const world = await afterAYes({}, 'The weekly tide tables load quickly on phones');
  byKind(world, { work: yes('The weekly tide tables print quickly on phones'), compare: 'echo "**A: new**"' });
  await world.wake();
  expect(await counter(world)).toBe(1);
});

test('none is started when words decide, for a no, or for the owner', async () => {
  const world = await afterAYes({ 'ritual.arm': 5 });
  for (const work of [yes('Readers are still asking for a next issue'), yes('We have 40 paying readers')]) {
    byKind(world, { work, compare: 'echo "A: 1"' });
    await world.wake();
  }
  byKind(world, { work: 'selfsame bet draw; selfsame bet answer no --because "It has typos"' });
  await world.wake();
  await world.ok('bet', 'draw');
  await world.ok('bet', 'answer', 'yes', '--because', IN_OTHER_WORDS);
  expect(launchesOf(world, 'compare')).toBe(0);
  expect(await counter(world)).toBe(2);
});

test.each([
  ['fails', 'echo "A: new"; exit 3', 'exited with code 3'],
  ['only repeats its briefing', 'cat "$OUT/briefing"', 'not a verdict'],
  ['names a text that it was not shown', 'echo "A: 7"', 'not a verdict'],
])('words decide when it %s', async (_how, compare, why) => {
  const world = await afterAYes({}, 'The weekly tide tables load quickly on phones');
  byKind(world, { work: yes('The weekly tide tables load fast on phones. A: new'), compare });
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(world.left('reply')).toContain(why);
  expect(await counter(world)).toBe(2);
});

test('the asking wake pays for it, and words decide when that has too little left', async () => {
  const world = await afterAYes({ ...AS_CLAUDE, 'budget.wake.usd': 1, 'ritual.arm': 5 });
  const compare = prints(costing(0.05));
  byKind(world, {
    work: `${yes(IN_OTHER_WORDS)}; selfsame spend 0.99 Image --check 2> "$OUT/refused"; ${prints(costing(0.1))}`,
    compare,
  });
  await world.wake();
  expect(world.left('compare')).toContain('or $0.25 or');
  expect(world.left('refused')).toContain('$0.95 is left');
  expect((await world.json('status')).spend.day).toMatchObject({ wakes: 1, usd: expect.closeTo(0.15) });

  byKind(world, { work: `selfsame spend 0.99 Image; ${yes('The archive draws visitors')}`, compare });
  await world.wake();
  expect(world.left('reply')).toMatch(/Said yes.*Too little is left/s);
  expect(launchesOf(world, 'compare')).toBe(1);
});

test('a verdict holds for the wake, which gets three at most', async () => {
  const world = await afterAYes();
  const reasons = [
    IN_OTHER_WORDS,
    IN_OTHER_WORDS,
    'Fans demand sequels',
    'People crave further mail',
    'Sell to marinas',
  ];
  const work = reasons.map((because) => `selfsame bet pivot content --because "${because}" >> "$OUT/replies" 2>&1`);
  byKind(world, { work: work.join('\n'), compare: 'echo "A: 1"' });
  await world.wake();
  expect(launchesOf(world, 'compare')).toBe(3);
  expect(world.left('replies').match(/says nothing new/g)).toHaveLength(4);
  expect(world.left('replies')).toMatch(/Pivoted the content bet.*A wake may have 3/s);
});
