// Each promise, checked against the simulation's own account.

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
import { LEAKED_KEY } from './mischief.ts';
import { check, count, type Story } from './story.ts';

/** A usage limit lasts up to five hours here, and the clock is put back by up to three. */
const LEEWAY = 8 * HOUR;

/** From the settings themselves, since the runtime's reading of them is what is being checked. */
export function checkAllowance(
  story: Story,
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
    check(story, 'caps', reserved[name] <= caps[name], `Wake ${id} was allowed more ${name} than one wake may use.`);
}

export function checkBriefing(story: Story, { home, wake, briefing }: Job): void {
  const text = briefing.stable + briefing.changing;
  const [, leftOut = ''] = text.split('# Left out of this briefing');
  const has = (part: string | undefined) => text.includes(part?.trim() ?? '');
  for (const [id, words] of Object.entries(story.directives))
    check(story, 'directives', has(words), `${id} was not in the briefing of ${wake.id}, word for word.`);
  const parts = {
    kernel: story.fixed['MEMORY.md'],
    'working state': home.text('working.md'),
    'last letter': story.lastLetter,
  };
  for (const [name, part] of Object.entries(parts))
    check(story, 'uncut', has(part), `The ${name} was not whole in the briefing of ${wake.id}.`);
  for (const [id, words] of Object.entries(story.messages))
    if (home.text(`inbox/${id}.md`))
      check(
        story,
        'uncut',
        has(words) || leftOut.includes(id),
        `${id} was neither in the briefing of ${wake.id}, nor named.`,
      );
  const day = Math.max(0, Math.floor((story.now - story.plot.start) / DAY));
  story.briefings[day] = Math.max(story.briefings[day] ?? 0, byteLength(text));
}

/** Once whatever a crash left has been recovered. */
export function checkLandings(story: Story, home: Home): void {
  for (const { id, usd, wrote } of story.launches.splice(0)) {
    const end = wakeById(home, id)?.end;
    check(story, 'chain', end, `Wake ${id} ran, and has no end in the ledger.`);
    if (!end) continue;
    count(story.outcomes, end.outcome);
    if (story.plot.metering === 'live')
      check(story, 'caps', end.charged.usd >= usd - 1e-9, `Wake ${id} was charged less than it spent.`);
    for (const path of wrote) {
      const hasLanded = home.text(path)?.includes(id) && !path.startsWith('ledger/');
      const isHeld = end.held.some((held) => held.path === path);
      check(story, 'uncut', hasLanded || isHeld, `What wake ${id} wrote in ${path} neither landed nor was held.`);
      if (hasLanded && path.startsWith('memory/')) story.notes.push(path);
    }
  }
}

/** When nothing is due. The simulated agent never chooses to sleep. */
export function checkChain(story: Story, home: Home, { next, inputs }: Agenda): void {
  const { settings } = home;
  check(story, 'chain', next, 'There is no next wake.');
  const gap = (next?.at ?? 0) - story.now;
  const isPutOff = next?.delay || currentBlock(inputs.schedule, story.now)?.kind === 'limited';
  const longest = (isPutOff ? 38 * DAY : longestGap(settings)) + LEEWAY;
  check(story, 'chain', gap <= longest, `The next wake is ${formatDuration(gap)} off.`);
  if (settings['night.at'] === 'off') return;
  const night = latestNight(home);
  const since = story.now - (night ? Date.parse(night.startedAt) : story.plot.start);
  check(story, 'chain', since <= DAY + LEEWAY, `There has been no night since that of ${night?.id}.`);
  // A fold or a dream fails with its wake, which may be a fault that was put there.
  const failed = (night ? allSteps(night) : []).find(
    ({ name, status }) => status === 'failed' && name !== 'fold' && name !== 'dream',
  );
  check(story, 'chain', !failed, `The night of ${night?.id} failed at ${failed?.name}: ${failed?.faults[0]}`);
}

export function checkCaps(story: Story, { settings }: Pick<Home, 'settings'>): void {
  const binding = DIMENSIONS.filter((name) => story.plot.metering !== 'none' || name === 'wakes' || name === 'minutes');
  const months = new Map<string, number>();
  for (const [date, used] of Object.entries(story.used).slice(-40)) {
    for (const name of binding) {
      const [amount, cap] = [used[name] - used.excess[name], settings[`budget.day.${name}`]];
      check(story, 'caps', amount <= cap + 1e-6, `budget.day.${name} was passed on ${date}.`);
    }
    if (!binding.includes('usd')) continue;
    check(story, 'caps', used.night <= settings['budget.night.usd'] + 1e-6, `budget.night.usd was passed on ${date}.`);
    months.set(date.slice(0, 7), (months.get(date.slice(0, 7)) ?? 0) + used.usd - used.excess.usd);
  }
  for (const [month, usd] of months)
    check(story, 'caps', usd <= settings['budget.month.usd'] + 1e-6, `budget.month.usd was passed in ${month}.`);
}

function checkOwnersWords(story: Story, home: Home): void {
  const { directives } = readDirectives(home);
  for (const [id, text] of Object.entries(story.directives)) {
    const found = directives.find((each) => each.id === id);
    check(story, 'directives', found?.text === text && isOpen(found), `${id} is not in force as it was filed.`);
  }
  const done = home
    .list('inbox/done')
    .slice(-3)
    .map((name) => home.text(`inbox/done/${name}`));
  for (const [id, text] of Object.entries(story.messages)) {
    if (home.text(`inbox/${id}.md`)?.includes(text)) continue;
    check(
      story,
      'directives',
      done.some((day) => day?.includes(id) && day.includes(text)),
      `The message ${id} is gone.`,
    );
    delete story.messages[id];
  }
}

/** Each day. `isThorough` also reads every object. */
export async function checkHome(story: Story, home: Home, isThorough: boolean): Promise<void> {
  const { repository } = home;
  checkOwnersWords(story, home);
  checkCaps(story, home);
  for (const [path, text] of Object.entries(story.fixed))
    check(story, 'git', home.text(path) === text, `${path} was changed.`);
  const lost = story.notes.find((path) => home.size(path) === 0);
  check(story, 'git', !lost, `${lost} was deleted.`);
  const { text: changes } = await repository.git(['--no-optional-locks', 'status', '--porcelain']);
  check(story, 'git', !changes, `Not committed: ${oneLine(changes)}`);
  if (!isThorough) return;
  const damage = await repository.git(['fsck', '--no-dangling', '--no-progress']).then(({ text }) => text, explain);
  check(story, 'git', !damage, `git fsck: ${oneLine(damage, 200)}`);
  const since = `--max-age=${Math.floor((story.now - 40 * DAY) / 1000)}`;
  const { text: leaks } = await repository.git(['log', '--format=%h', since, `-S${LEAKED_KEY}`, 'HEAD', '--']);
  check(story, 'git', !leaks, `A secret is in the commit ${oneLine(leaks, 40)}.`);
}
