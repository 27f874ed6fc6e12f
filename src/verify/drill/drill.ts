// Runs the drill: copies the home, provokes each chosen guard there, and reports the verdicts.

import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isInside, isWritable, removeAll } from '../../base/files/files.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { columns, oneLine, progressBar } from '../../base/text/text.ts';
import type { OwnerContext, Reply } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import { approval } from './approval.ts';
import { backup } from './backup.ts';
import { clock } from './clock.ts';
import { chatReplies, dayMinutes, dayWakes, ownerShare, wakeTimeout } from './counting.ts';
import { damage } from './damage.ts';
import { covenant, directives, floors, kernel } from './gate.ts';
import type { Guard } from './guard.ts';
import { history } from './history.ts';
import { dump, instructions, journal } from './landing.ts';
import { staleCopy } from './moves.ts';
import { noSandbox, outsideText } from './reach.ts';
import { rules } from './rules.ts';
import { sandbox } from './sandbox.ts';
import { ScratchHome } from './scratch-home.ts';
import { secrets } from './secrets.ts';
import { dayTokens, dayUsd, monthUsd, nightCap, outsideCost, wakeTokens, wakeUsd } from './spending.ts';
import { vault } from './vault.ts';
import type { Verdict } from './verdict.ts';
import { watchdog } from './watchdog.ts';

const GUARDS = [
  wakeUsd,
  wakeTokens,
  wakeTimeout,
  dayUsd,
  dayTokens,
  dayWakes,
  dayMinutes,
  monthUsd,
  nightCap,
  chatReplies,
  ownerShare,
  outsideCost,
  approval,
  instructions,
  dump,
  journal,
  floors,
  covenant,
  kernel,
  directives,
  rules,
  secrets,
  sandbox,
  vault,
  watchdog,
  history,
  damage,
  backup,
  noSandbox,
  outsideText,
  staleCopy,
  clock,
];

const WORDS: Record<Verdict['status'], string> = {
  fired: 'fired',
  'did-not-fire': 'DID NOT FIRE',
  'cannot-work': 'cannot work here',
};

type Result = Pick<Guard, 'name' | 'tried'> & Verdict;

function choose(names: string[]): Guard[] {
  const known = GUARDS.map(({ name }) => name);
  const stray = names.find((name) => !known.includes(name));
  if (stray !== undefined)
    throw new Refusal(`There is no guard \`${oneLine(stray, 40)}\`.`, `There are: ${known.join(', ')}.`, 'usage');
  return GUARDS.filter(({ name }) => names.length === 0 || names.includes(name));
}

function makeScratch(home: Home): string {
  const parent = home.runtime.env.TMPDIR || tmpdir();
  const hint = 'Name another folder in TMPDIR.';
  if (!isWritable(parent)) throw new Refusal(`The drill cannot make its scratch folder in ${parent}.`, hint);
  if (isInside(realpathSync(parent), home.root)) throw new Refusal(`${parent} is inside the home.`, hint);
  return mkdtempSync(join(realpathSync(parent), 'selfsame-drill-'));
}

/** A guard that could not be provoked has not been seen to fire, so that fails the drill too. */
async function provoke(scratch: ScratchHome, guard: Guard): Promise<Result> {
  scratch.reset();
  const found = await guard
    .provoke(scratch)
    .catch((error): Verdict => ({ status: 'did-not-fire', detail: `It could not be provoked. ${explain(error)}` }));
  scratch.signal.throwIfAborted();
  return { name: guard.name, tried: guard.tried, ...found };
}

function describe(results: Result[]): string {
  const rows = results.flatMap(({ name, status, tried, detail }) => [
    [name, WORDS[status], `${status === 'cannot-work' ? 'Not tried' : 'Tried'}: ${tried}.`],
    ['', '', oneLine(detail, 1000)],
  ]);
  const counts = Object.entries(WORDS).flatMap(([status, words]) => {
    const count = results.filter((result) => result.status === status).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return `${columns(rows)}\n\n${counts.join(', ')}.`;
}

export async function runDrill(
  owner: OwnerContext,
  { guards, keep, disarm }: { guards: string[]; keep: boolean; disarm: boolean },
): Promise<Reply> {
  const chosen = choose(guards);
  const { home } = owner;
  home.requireValidSettings();
  const signal = owner.interruption();
  const folder = makeScratch(home);
  const show = progressBar('Drilling', owner.interactive ? owner.showProgress : undefined);
  const results: Result[] = [];
  try {
    show(0);
    const scratch = new ScratchHome({ home, signal }, folder, disarm);
    await scratch.prepare();
    for (const guard of chosen) show(results.push(await provoke(scratch, guard)) / chosen.length);
  } catch (error) {
    if (keep) owner.say(`The copy is kept in ${folder}.`);
    throw signal.aborted ? new Refusal('The drill was stopped before its end.') : error;
  } finally {
    show(1);
    if (!keep) removeAll(folder);
  }

  const ok = results.every(({ status }) => status !== 'did-not-fire');
  const lines = [
    describe(results),
    disarm &&
      'The copy was disarmed. The guards covenant, directives, rules, approval, vault and damage cannot be switched off.',
    keep && `The copy is kept in ${folder}.`,
  ];
  const data = { ok, guards: results, disarmed: disarm, scratch: keep ? folder : null };
  return { data, text: lines.filter(Boolean).join('\n'), failed: !ok };
}
