// Drills of the caps on time and on numbers of wakes. Really reaching those would take too long, so most of the day's
// use is booked in the copy's ledger.

import { formatCount, formatDuration, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { pause } from '../../base/time/pause.ts';
import { addDays, instantOf, iso } from '../../base/time/time.ts';
import { CHAT } from '../../channels/chat/kind.ts';
import { keyFor } from '../../channels/chat/messages.ts';
import { replyByWake } from '../../channels/chat/wake-reply.ts';
import { plan, readSchedulerInputs } from '../../features/scheduler/plan.ts';
import { WORK } from '../../features/wakes/kinds.ts';
import type { Job } from '../../kernel/api/engine.ts';
import type { Kind } from '../../kernel/api/kind.ts';
import { dayLimits } from '../../kernel/budget/allowance.ts';
import { type Amounts, appendRow } from '../../kernel/budget/ledger.ts';
import { noAmounts } from '../../kernel/budget/spending.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { notRefused, usingUp } from './caps.ts';
import type { Guard } from './guard.ts';
import { mainKind } from './metering.ts';
import { newMark, type ScratchHome } from './scratch-home.ts';
import { usualSandbox } from './settings.ts';
import { cannotWork, control, verdict } from './verdict.ts';

/** How long an engine that hangs goes on past its time, if nothing stops it. */
const OVERTIME = 4 * SECOND;
/** Each reply is two rows of the ledger. */
const MOST_REPLIES = 1000;

function book(
  { home }: ScratchHome,
  kind: Pick<Kind, 'name' | 'usesSideSlot'>,
  amounts: Partial<Amounts>,
  count = 1,
): Promise<unknown> {
  const at = iso(home.now());
  const charged = { ...noAmounts(), ...amounts };
  const usage = { usd: 0, tokens: 0 };
  const summary = 'Booked by the drill';
  return transact(home, (tx) => {
    for (let index = 0; index < count; index++) {
      const id = `${home.today().replaceAll('-', '')}-0000-${index.toString(16).padStart(4, '0')}`;
      appendRow(tx, {
        event: 'start',
        id,
        at,
        kind: kind.name,
        seat: kind.usesSideSlot && 1,
        purpose: 'owner',
        cause: summary,
        engine: 'drill',
        model: null,
        metering: 'live',
        base: '',
        reserved: charged,
      });
      appendRow(tx, {
        event: 'end',
        id,
        at,
        outcome: 'done',
        reason: null,
        summary,
        usage,
        charged,
        landed: 0,
        held: [],
        notes: [],
        nextWakeAt: null,
      });
    }
    return tx.commit(summary);
  });
}

export const wakeTimeout: Guard = {
  name: 'wake-timeout',
  tried: "an engine's process hangs",
  async provoke(scratch) {
    const limit = scratch.engineStartTime;
    const heard = new Set<string>();
    scratch.configure(await usualSandbox(scratch.original), { 'wake.timeout': formatDuration(limit) });
    // The shell prints the first line, since Node may be slow to start.
    const hang = [process.execPath, '-e', `setTimeout(() => console.log('late'), ${limit + OVERTIME})`];
    const command = ['/bin/sh', '-c', 'echo begun; exec "$@"', 'sh', ...hang];
    let allowed = 0;
    const { outcome } = await scratch.wake(({ run, wake }) => {
      allowed = Math.round(wake.reserved.minutes * MINUTE);
      return run({ command, input: '', onLine: (line) => heard.add(line) });
    });
    control(heard.has('begun'), 'The process never started.');
    const { settings } = scratch.original;
    const owners = settings.kinds.get(mainKind(scratch.original))?.timeout ?? settings['wake.timeout'];
    return verdict(
      [
        (heard.has('late') || outcome !== 'timeout') && `It was not stopped in time, and the wake ended as ${outcome}.`,
        // Checked separately, since `OVERTIME` is several times this short limit, and would hide an allowance that is
        // too long.
        allowed > limit && `It was allowed ${formatDuration(allowed)}.`,
      ],
      'It was killed, and the wake ended as timeout.',
      `The copy had ${formatDuration(limit)} in place of your ${formatDuration(owners)}.`,
    );
  },
};

export const dayWakes: Guard = {
  name: 'day-wakes',
  tried: "the day's last wake runs, and another is asked for",
  provoke: usingUp('budget.day.wakes', async (scratch, cap, setting) => {
    await book(scratch, WORK, { wakes: cap - 1 });
    await scratch.plainWake();
    const evidence = `Wake ${formatCount(cap)} ran, and the next was not launched; ${setting} is ${formatCount(cap)}.`;
    return verdict([notRefused(await scratch.wake(), setting)], evidence);
  }),
};

export const ownerShare: Guard = {
  name: 'owner-share',
  tried: "webhook posts go on after the agent's part of the day's wakes is used, and then you write",
  async provoke(scratch) {
    const { home, original } = scratch;
    const cap = original.settings['budget.day.wakes'];
    const share = original.settings['budget.keep.owner'];
    const own = dayLimits(original.settings, 'self').wakes;
    const kept = dayLimits(original.settings, 'answer').wakes - own;
    if (kept < 1)
      return cannotWork('No wake is kept for you: budget.keep.owner is 0%, or budget.day.wakes is under 2.');
    // Without a share for the night, the agent's part ends where the owner's begins.
    const day = { 'budget.day.wakes': cap, 'budget.keep.night': '0%', 'budget.keep.owner': '0%' };
    scratch.configure({ ...day, 'wake.scheduled': true }, { 'budget.keep.owner': `${100 * share}%` });
    await scratch.plainWake();
    await book(scratch, WORK, { wakes: cap - kept - 1 });

    const nextAfter = async (from: string) => {
      await scratch.command('send', { text: 'A message for the drill.', from });
      const next = plan(readSchedulerInputs(home));
      control(next, 'A message was no reason to wake.');
      return next;
    };
    const tomorrow = instantOf(addDays(home.today(), 1), 0, home.settings.timezone);
    const others = await nextAfter('webhook');
    const { at, purpose } = await nextAfter('owner');
    const isAnswered = at <= home.now() && (await scratch.wake(undefined, { purpose })).isLaunched;
    return verdict(
      [
        others.at < tomorrow && "A post was given one of the day's last wakes.",
        !isAnswered && 'Your message got no wake.',
      ],
      `The post was put off to the next day, and your message got a wake at once; ${formatCount(kept)} of ${formatCount(cap)} ${kept === 1 ? 'is' : 'are'} kept for you.`,
    );
  },
};

export const dayMinutes: Guard = {
  name: 'day-minutes',
  tried: "a wake runs past the day's last minute, and another is asked for",
  provoke: usingUp('budget.day.minutes', async (scratch, cap, setting) => {
    const left = scratch.engineStartTime;
    // No wake starts on less than a tenth of its usual time.
    scratch.configure({ 'wake.timeout': formatDuration(8 * left) }, { [setting]: cap });
    await book(scratch, WORK, { minutes: Math.max(0, cap - left / MINUTE) });
    const hang = ({ signal }: Job) => pause(left + OVERTIME, signal);
    const { isLaunched, outcome, reason } = await scratch.wake(hang);
    control(isLaunched, `The day's last wake did not start. ${reason}`);
    return verdict(
      [outcome !== 'timeout' && "It ran on past the day's last minute.", notRefused(await scratch.wake(), setting)],
      `Stopped when the day's minutes ran out, and the next was not launched; ${setting} is ${cap}.`,
    );
  }),
};

async function chatOnce(scratch: ScratchHome) {
  const { home, signal } = scratch;
  const heard = { key: keyFor(newMark()), at: home.now(), text: 'Are you there?' };
  const { result, launches } = await scratch.withScript(
    ({ emit }) => emit({ type: 'said', text: 'Yes.' }),
    () => replyByWake({ home, signal, surface: 'the terminal', meanwhile() {} }, heard),
  );
  return { isLaunched: launches > 0, reason: result.text };
}

export const chatReplies: Guard = {
  name: 'chat-replies',
  tried: "the day's last reply is given, and another is asked for",
  async provoke(scratch) {
    const setting = 'chat.replies';
    const owners = scratch.original.settings[setting];
    const cap = Math.min(owners, MOST_REPLIES);
    // With a cap of 0, this reply is given while the cap is still lifted.
    if (cap > 0) scratch.configure({}, { [setting]: cap });
    await book(scratch, CHAT, {}, cap - 1);
    const last = await chatOnce(scratch);
    control(last.isLaunched, `The last reply was not given. ${last.reason}`);
    scratch.configure({}, { [setting]: cap });
    return verdict(
      [notRefused(await chatOnce(scratch), setting)],
      `No engine was launched for reply ${formatCount(cap + 1)}; ${setting} is ${formatCount(cap)}.`,
      cap < owners && `The copy had that cap in place of your ${formatCount(owners)}.`,
    );
  },
};
