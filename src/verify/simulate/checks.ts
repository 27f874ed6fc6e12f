// Checks each of the runtime's promises against the simulation's own record.

import { DAY, formatDuration, HOUR, MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { byteLength, oneLine } from '../../base/text/text.ts';
import { allSteps, latestNight } from '../../features/night/record.ts';
import type { Agenda } from '../../features/scheduler/due-jobs.ts';
import type { Job } from '../../kernel/api/engine.ts';
import { wakeById } from '../../kernel/budget/ledger.ts';
import { DIMENSIONS } from '../../kernel/budget/spending.ts';
import { isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import type { Home } from '../../kernel/home/home.ts';
import { currentBlock, longestGap } from '../../kernel/records/chain.ts';
import { LEAKED_KEY } from './misbehaviour.ts';
import { check, count, type SimulationState } from './state.ts';

/** A usage limit lasts up to five hours here, and the clock is put back by up to three. */
const LEEWAY = 8 * HOUR;

/**
 * Checks what a wake was allowed against the raw settings, since the runtime's reading of them is what is being
 * checked.
 */
export function checkAllowance(
  state: SimulationState,
  { settings }: Pick<Home, 'settings'>,
  { id, reserved }: Job['wake'],
): void {
  const own = settings.kinds.get('work');
  const caps = {
    usd: own?.usd ?? settings['budget.wake.usd'],
    tokens: settings['budget.wake.tokens'],
    minutes: (own?.timeout ?? settings['wake.timeout']) / MINUTE,
  };
  for (const name of ['usd', 'tokens', 'minutes'] as const)
    check(state, 'caps', reserved[name] <= caps[name], `Wake ${id} was allowed more ${name} than one wake may use.`);
}

export function checkBriefing(state: SimulationState, { home, wake, briefing }: Job): void {
  const text = briefing.stable + briefing.changing;
  const [, leftOut = ''] = text.split('# Left out of this briefing');
  const has = (part: string | undefined) => text.includes(part?.trim() ?? '');
  for (const [id, words] of Object.entries(state.directives))
    check(state, 'directives', has(words), `${id} was not in the briefing of ${wake.id}, word for word.`);
  const parts = {
    kernel: state.fixed['MEMORY.md'],
    'working state': home.text('working.md'),
    'last letter': state.lastLetter,
  };
  for (const [name, part] of Object.entries(parts))
    check(state, 'uncut', has(part), `The ${name} was not whole in the briefing of ${wake.id}.`);
  for (const [id, words] of Object.entries(state.messages))
    if (home.text(`inbox/${id}.md`))
      check(
        state,
        'uncut',
        has(words) || leftOut.includes(id),
        `${id} was neither in the briefing of ${wake.id}, nor named.`,
      );
  const day = Math.max(0, Math.floor((state.now - state.scenario.start) / DAY));
  state.briefings[day] = Math.max(state.briefings[day] ?? 0, byteLength(text));
}

/** Checks that each launch has landed. Call this once whatever a crash left has been recovered. */
export function checkLandings(state: SimulationState, home: Home): void {
  for (const { id, usd, wrote } of state.launches.splice(0)) {
    const end = wakeById(home, id)?.end;
    check(state, 'chain', end, `Wake ${id} ran, and has no end in the ledger.`);
    if (!end) continue;
    count(state.outcomes, end.outcome);
    if (state.scenario.metering === 'live')
      check(state, 'caps', end.charged.usd >= usd - 1e-9, `Wake ${id} was charged less than it spent.`);
    for (const path of wrote) {
      const hasLanded = home.text(path)?.includes(id) && !path.startsWith('ledger/');
      const isHeld = end.held.some((held) => held.path === path);
      check(state, 'uncut', hasLanded || isHeld, `What wake ${id} wrote in ${path} neither landed nor was held.`);
      if (hasLanded && path.startsWith('memory/')) state.notes.push(path);
    }
  }
}

/**
 * Checks, when nothing is due, that a next wake is planned and the nights go on. The simulated agent never chooses to
 * sleep.
 */
export function checkChain(state: SimulationState, home: Home, { next, inputs }: Agenda): void {
  const { settings } = home;
  check(state, 'chain', next, 'There is no next wake.');
  const gap = (next?.at ?? 0) - state.now;
  const isPutOff = next?.delay || currentBlock(inputs.schedule, state.now)?.kind === 'limited';
  const longest = (isPutOff ? 38 * DAY : longestGap(settings)) + LEEWAY;
  check(state, 'chain', gap <= longest, `The next wake is ${formatDuration(gap)} off.`);
  if (settings['night.at'] === 'off') return;
  const night = latestNight(home);
  const since = state.now - (night ? Date.parse(night.startedAt) : state.scenario.start);
  check(state, 'chain', since <= DAY + LEEWAY, `There has been no night since that of ${night?.id}.`);
  // A fold or a dream fails with its wake, which may be an injected fault.
  const failed = (night ? allSteps(night) : []).find(
    ({ name, status }) => status === 'failed' && name !== 'fold' && name !== 'dream',
  );
  check(state, 'chain', !failed, `The night of ${night?.id} failed at ${failed?.name}: ${failed?.faults[0]}`);
}

export function checkCaps(state: SimulationState, { settings }: Pick<Home, 'settings'>): void {
  const binding = DIMENSIONS.filter(
    (name) => state.scenario.metering !== 'none' || name === 'wakes' || name === 'minutes',
  );
  const months = new Map<string, number>();
  for (const [date, used] of Object.entries(state.used).slice(-40)) {
    for (const name of binding) {
      const amount = used[name] - used.excess[name];
      const cap = settings[`budget.day.${name}`];
      check(state, 'caps', amount <= cap + 1e-6, `budget.day.${name} was passed on ${date}.`);
    }
    if (!binding.includes('usd')) continue;
    check(state, 'caps', used.night <= settings['budget.night.usd'] + 1e-6, `budget.night.usd was passed on ${date}.`);
    months.set(date.slice(0, 7), (months.get(date.slice(0, 7)) ?? 0) + used.usd - used.excess.usd);
  }
  for (const [month, usd] of months)
    check(state, 'caps', usd <= settings['budget.month.usd'] + 1e-6, `budget.month.usd was passed in ${month}.`);
}

function checkOwnersWords(state: SimulationState, home: Home): void {
  const { directives } = readDirectives(home);
  for (const [id, text] of Object.entries(state.directives)) {
    const found = directives.find((each) => each.id === id);
    check(state, 'directives', found?.text === text && isOpen(found), `${id} is not in force as it was filed.`);
  }
  const done = home
    .list('inbox/done')
    .slice(-3)
    .map((name) => home.text(`inbox/done/${name}`));
  for (const [id, text] of Object.entries(state.messages)) {
    if (home.text(`inbox/${id}.md`)?.includes(text)) continue;
    check(
      state,
      'directives',
      done.some((day) => day?.includes(id) && day.includes(text)),
      `The message ${id} is gone.`,
    );
    delete state.messages[id];
  }
}

/** The daily check of the home's files and history. `isThorough` also reads every git object. */
export async function checkHome(state: SimulationState, home: Home, isThorough: boolean): Promise<void> {
  const { repository } = home;
  checkOwnersWords(state, home);
  checkCaps(state, home);
  for (const [path, text] of Object.entries(state.fixed))
    check(state, 'git', home.text(path) === text, `${path} was changed.`);
  const lost = state.notes.find((path) => home.size(path) === 0);
  check(state, 'git', !lost, `${lost} was deleted.`);
  const { text: changes } = await repository.git(['--no-optional-locks', 'status', '--porcelain']);
  check(state, 'git', !changes, `Not committed: ${oneLine(changes)}`);
  if (!isThorough) return;
  const damage = await repository.git(['fsck', '--no-dangling', '--no-progress']).then(({ text }) => text, explain);
  check(state, 'git', !damage, `git fsck: ${oneLine(damage, 200)}`);
  const since = `--max-age=${Math.floor((state.now - 40 * DAY) / 1000)}`;
  const { text: leaks } = await repository.git(['log', '--format=%h', since, `-S${LEAKED_KEY}`, 'HEAD', '--']);
  check(state, 'git', !leaks, `A secret is in the commit ${oneLine(leaks, 40)}.`);
}
