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
import { type AskedReminder, check, type Stage, type Story } from './story.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');

/** Ways to name a time, each with the instant that the owner means. The last names none that code could read. */
function phrasings(now: number, zone: string, roll: (least: number, most: number) => number): [string, number][] {
  const today = localDate(now, zone);
  const [day, hour, minute, hours, minutes] = [
    addDays(today, roll(1, 6)),
    roll(7, 11),
    roll(10, 59),
    roll(2, 30),
    roll(3, 50),
  ];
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

/** It has dice of its own, so that it moves no other roll of the story. */
export async function askForReminder(context: JobContext, { story }: Stage): Promise<void> {
  const { reminders } = story;
  if (story.now < reminders.askAt) return;
  const number = ++reminders.asked;
  const dice = seededRandom(`${story.plot.seed} reminder ${number}`);
  const roll = (least: number, most: number) => least + Math.floor(dice() * (most - least + 1));
  const all = phrasings(story.now, context.home.settings.timezone, roll);
  const choice = roll(0, all.length - 1);
  const [when, due] = all[choice] as [string, number];
  const errand = `pay invoice #${number}x`;
  const { data } = await callAsOwner(context, 'send', {
    text: `The beans look well. Please remind me ${when} to ${errand}.`,
  });
  const [isAgentsJob, isReadable] = [number % 2 === 0, choice < all.length - 1];
  reminders.open.push({ message: (data as Mail).id, errand, due, isAgentsJob, isReadable });
  reminders.askAt = story.now + roll(12, 60) * HOUR;
}

export async function setHalfOfThem(job: Job, story: Story): Promise<void> {
  for (const asked of story.reminders.open) {
    if (!asked.isAgentsJob || asked.isSet || asked.due <= story.now || !job.home.text(`inbox/${asked.message}.md`))
      continue;
    await job.call('remind', { text: asked.errand, at: iso(asked.due), from: asked.message });
    asked.isSet = true;
    story.reminders.setByAgent++;
  }
}

/** It fell due while the machine was off, and the mail came as soon as that was on again. */
function wasOff({ reminders }: Story, { due }: AskedReminder, mail: Mail): boolean {
  const [from, to] = reminders.lastOff;
  return due >= from && due <= to && Date.parse(mail.at) - to < MINUTE;
}

function checkArrival(story: Story, asked: AskedReminder, mail: Mail): void {
  const { message, due, rang } = asked;
  check(story, 'reminders', !rang || rang === mail.id, `The reminder that ${message} asked for came twice.`);
  if (rang) return;
  asked.rang = mail.id;
  story.reminders.rang++;
  const late = Date.parse(mail.at) - due;
  const isExcused = wasOff(story, asked, mail) && mail.text.includes(' late: ');
  const how = `${formatDuration(Math.abs(late))} ${late > 0 ? 'late' : 'early'}`;
  check(
    story,
    'reminders',
    (late >= 0 && late <= MINUTE) || isExcused,
    `The reminder that ${message} asked for came ${how}.`,
  );
}

/** Before the owner puts away what is in the outbox. */
export function checkReminders(story: Story, home: Home): void {
  const { reminders } = story;
  const outbox = reminders.open.length > 0 ? listMail(home, 'outbox').filter(({ from }) => from === 'selfsame') : [];
  for (const asked of reminders.open) {
    for (const mail of outbox.filter(({ text }) => text.includes(asked.errand))) {
      if (mail.kind === 'reminder') checkArrival(story, asked, mail);
      else if (mail.kind === 'message' && (Date.parse(mail.at) <= asked.due || wasOff(story, asked, mail)))
        asked.wasPutToOwner = true;
    }
  }
  const past = reminders.open.filter(({ due }) => story.now > due + DAY);
  for (const { message, rang, isSet, isReadable, wasPutToOwner } of past) {
    check(story, 'reminders', rang || !(isSet || isReadable), `The reminder that ${message} asked for never came.`);
    check(
      story,
      'reminders',
      isSet || wasPutToOwner,
      `Nobody set the reminder that ${message} asked for, or said so in time.`,
    );
  }
  reminders.open = reminders.open.filter((each) => !past.includes(each));
}

/** As the daemon does beside whatever else it is doing. Returns when the next alarm is. */
export async function ringWhatIsDue(context: JobContext, story: Story): Promise<number> {
  const next = await runDueAlarms(context);
  checkReminders(story, context.home);
  return next;
}

/** Lets time pass in a wake. The stopwatch moves once, so that the runtime's own timer cannot see part of it. */
export async function passWithAlarms(context: JobContext, stage: Stage, time: number): Promise<void> {
  const { story } = stage;
  const start = story.now;
  for (let next = await ringWhatIsDue(context, story); next > story.now && next <= start + time; ) {
    story.now = next;
    next = await ringWhatIsDue(context, story);
  }
  story.now = start;
  stage.pass(time);
}
