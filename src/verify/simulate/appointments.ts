// The owner asks for reminders in plain messages. The agent sets every other one, and forgets the rest.

import { seededRandom } from '../../base/system/system.ts';
import { DAY, formatDuration, HOUR, MINUTE } from '../../base/text/quantity.ts';
import { addDays, instantOf, iso, localDate, WEEKDAYS, weekday } from '../../base/time/time.ts';
import { listMail, type Mail } from '../../features/mail/mail.ts';
import { runDueAlarms } from '../../features/scheduler/due-jobs.ts';
import type { Job } from '../../kernel/api/engine.ts';
import { callAsOwner } from '../../kernel/api/owner-call.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type AskedReminder, check, type SimulationState, type Simulator } from './state.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');

/** Ways to name a time, each with the instant that the owner means. The last names none that code could read. */
function phrasings(now: number, zone: string, roll: (least: number, most: number) => number): [string, number][] {
  const today = localDate(now, zone);
  const day = addDays(today, roll(1, 6));
  const hour = roll(7, 11);
  const minute = roll(10, 59);
  const hours = roll(2, 30);
  const minutes = roll(3, 50);
  const at = (date: string, time: number) => instantOf(date, time, zone);
  return [
    [`on ${WEEKDAYS[weekday(day)]} at ${hour}`, at(day, 60 * hour)],
    [`tomorrow ${hour + 10}:${minute}`, at(addDays(today, 1), 60 * (hour + 10) + minute)],
    [`on ${Number(day.slice(8))} ${MONTHS[Number(day.slice(5, 7)) - 1]} at ${hour}pm`, at(day, 60 * (hour + 12))],
    [`in ${hours} hours`, now + hours * HOUR],
    [`in ${minutes} minutes`, now + minutes * MINUTE],
    ['when the market opens', at(addDays(day, 1), 60 * hour)],
  ];
}

/**
 * Has the owner ask for a reminder, if one is due. This uses its own random numbers, so that it shifts no other draw of
 * the simulation.
 */
export async function askForReminder(context: JobContext, { state }: Simulator): Promise<void> {
  const { reminders } = state;
  if (state.now < reminders.askAt) return;
  const number = ++reminders.asked;
  const dice = seededRandom(`${state.scenario.seed} reminder ${number}`);
  const roll = (least: number, most: number) => least + Math.floor(dice() * (most - least + 1));
  const all = phrasings(state.now, context.home.settings.timezone, roll);
  const choice = roll(0, all.length - 1);
  const [when, due] = all[choice] as [string, number];
  const errand = `pay invoice #${number}x`;
  const { data } = await callAsOwner(context, 'send', {
    text: `The beans look well. Please remind me ${when} to ${errand}.`,
  });
  const isAgentsJob = number % 2 === 0;
  const isReadable = choice < all.length - 1;
  reminders.open.push({ message: (data as Mail).id, errand, due, isAgentsJob, isReadable });
  reminders.askAt = state.now + roll(12, 60) * HOUR;
}

export async function setHalfOfReminders(job: Job, state: SimulationState): Promise<void> {
  for (const asked of state.reminders.open) {
    if (!asked.isAgentsJob || asked.isSet || asked.due <= state.now || !job.home.text(`inbox/${asked.message}.md`))
      continue;
    await job.call('remind', { text: asked.errand, at: iso(asked.due), from: asked.message });
    asked.isSet = true;
    state.reminders.setByAgent++;
  }
}

/** Whether the reminder fell due while the machine was off, and its mail came as soon as the machine was on again. */
function wasOff({ reminders }: SimulationState, { due }: AskedReminder, mail: Mail): boolean {
  const [from, to] = reminders.lastOff;
  return due >= from && due <= to && Date.parse(mail.at) - to < MINUTE;
}

function checkArrival(state: SimulationState, asked: AskedReminder, mail: Mail): void {
  const { message, due, rang } = asked;
  check(state, 'reminders', !rang || rang === mail.id, `The reminder that ${message} asked for came twice.`);
  if (rang) return;
  asked.rang = mail.id;
  state.reminders.rang++;
  const late = Date.parse(mail.at) - due;
  const isExcused = wasOff(state, asked, mail) && mail.text.includes(' late: ');
  const how = `${formatDuration(Math.abs(late))} ${late > 0 ? 'late' : 'early'}`;
  check(
    state,
    'reminders',
    (late >= 0 && late <= MINUTE) || isExcused,
    `The reminder that ${message} asked for came ${how}.`,
  );
}

/** Checks the reminders in the outbox. Must run before the owner clears it. */
function checkReminders(state: SimulationState, home: Home): void {
  const { reminders } = state;
  const outbox = reminders.open.length > 0 ? listMail(home, 'outbox').filter(({ from }) => from === 'selfsame') : [];
  for (const asked of reminders.open) {
    for (const mail of outbox.filter(({ text }) => text.includes(asked.errand))) {
      if (mail.kind === 'reminder') checkArrival(state, asked, mail);
      else if (mail.kind === 'message' && (Date.parse(mail.at) <= asked.due || wasOff(state, asked, mail)))
        asked.wasPutToOwner = true;
    }
  }
  const past = reminders.open.filter(({ due }) => state.now > due + DAY);
  for (const { message, rang, isSet, isReadable, wasPutToOwner } of past) {
    check(state, 'reminders', rang || !(isSet || isReadable), `The reminder that ${message} asked for never came.`);
    check(
      state,
      'reminders',
      isSet || wasPutToOwner,
      `Nobody set the reminder that ${message} asked for, or said so in time.`,
    );
  }
  reminders.open = reminders.open.filter((each) => !past.includes(each));
}

/**
 * Runs the alarms that are due, as the daemon does beside its other work, and checks them. Returns the time of the next
 * alarm.
 */
export async function runAndCheckAlarms(context: JobContext, state: SimulationState): Promise<number> {
  const next = await runDueAlarms(context);
  checkReminders(state, context.home);
  return next;
}

/** Lets time pass in a wake. The stopwatch moves once, so that the runtime's own timer cannot see part of it. */
export async function passWithAlarms(context: JobContext, simulator: Simulator, time: number): Promise<void> {
  const { state } = simulator;
  const start = state.now;
  for (let next = await runAndCheckAlarms(context, state); next > state.now && next <= start + time; ) {
    state.now = next;
    next = await runAndCheckAlarms(context, state);
  }
  state.now = start;
  simulator.pass(time);
}
