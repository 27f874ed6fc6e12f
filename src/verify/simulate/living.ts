// The daemon's round, on a clock that jumps to whatever is due next. It runs in a process of its own, since a crash is
// a real kill.

import { basename } from 'node:path';
import { DAY, HOUR, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { addDays, instantOf } from '../../base/time/time.ts';
import { engineOf } from '../../engines/registry.ts';
import { withSuppliedEngine } from '../../engines/supplied.ts';
import { checkUp } from '../../features/alerts/check-up.ts';
import { NIGHT_STEPS } from '../../features/night/night-steps.ts';
import { doOneOf, readAgenda } from '../../features/scheduler/due-jobs.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { withFeature } from '../../kernel/api/feature.ts';
import { forgetPlan } from '../../kernel/api/plan-readings.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { Home } from '../../kernel/home/home.ts';
import { asWriter, needsRecovery } from '../../kernel/wake/recover.ts';
import { FAULTS, simulatedEngine } from './agent.ts';
import { askForReminder, passWithAlarms, ringWhatIsDue } from './appointments.ts';
import { checkChain, checkHome, checkLandings } from './checks.ts';
import { comeBy } from './owner.ts';
import { check, count, type Stage } from './story.ts';

const THOROUGH_EVERY = 30;

function jumpClock(stage: Stage): void {
  const { story } = stage;
  if (!stage.chance(story.plot.faultRate / 10)) return;
  const isBack = stage.chance(0.5);
  count(story.faults, isBack ? 'clock put back' : 'clock jumps ahead');
  const before = story.now;
  story.now += Math.round((isBack ? -stage.between(0.5, 3) : stage.between(6, 40)) * HOUR);
  if (!isBack) story.reminders.lastOff = [before - MINUTE, story.now];
}

/** Lives the story to its end, or to its next crash. */
export async function live(root: string, stage: Stage, onDay: () => void): Promise<void> {
  const { story } = stage;
  const end = story.plot.start + story.plot.days * DAY;
  let fault: string | undefined;
  const strikes = (name: string) => {
    if (fault !== name) return false;
    fault = undefined;
    count(story.faults, name);
    return true;
  };
  const crashing = (when: string) => void (strikes(`crash ${when}`) && stage.crash());
  const saboteur: Feature = {
    name: 'saboteur',
    hooks: {
      onLanding: () => crashing('while landing'),
      afterLanding: {
        isDue: () => false,
        run: async () => (story.launches.length > 0 && crashing('after landing')) || [],
      },
    },
    provides: [NIGHT_STEPS.provide({ 'fleet-check': () => crashing('in the night') ?? { evidence: [] } })],
  };
  const runtime = withSuppliedEngine(withFeature(stage.runtime, saboteur), { name: 'demo', driver: () => engine });
  const home = new Home(root, runtime);
  const watch: JobContext['watch'] = ({ type }) => type === 'started' && crashing('before the launch');
  const context: JobContext = { home, signal: new AbortController().signal, say() {}, watch };
  const login = `simulated-${basename(home.state())}`;
  const wait = (time: number) => passWithAlarms(context, stage, time);
  const engine = simulatedEngine({ stage, login, strikes, wait, meanwhile: () => comeBy(context, stage) });

  const settle = async () => {
    fault = undefined;
    if (needsRecovery(home)) await asWriter(context, () => {});
    checkLandings(story, home);
  };
  for (let refusals = 0; story.now < end; ) {
    stage.nextStep();
    await settle();
    const today = home.today();
    if (today !== story.checkedOn) {
      story.checkedOn = today;
      await checkHome(story, home, Math.floor((story.now - story.plot.start) / DAY) % THOROUGH_EVERY === 0);
      onDay();
    }
    await askForReminder(context, stage);
    await ringWhatIsDue(context, story);
    await comeBy(context, stage);
    const blocked = (await checkUp(home)).current.find(({ key }) => key === 'blocked');
    check(story, 'chain', !blocked, `No wake can run: ${blocked?.text}`);
    const agenda = readAgenda(home, Boolean(blocked));
    const isNight = agenda.due[0]?.needsNoWake;
    if (stage.chance(story.plot.faultRate))
      fault = isNight && stage.chance(0.3) ? 'crash in the night' : stage.pick(FAULTS);

    if (await doOneOf(agenda.due, context)) {
      refusals = 0;
      stage.pass(SECOND);
      jumpClock(stage);
    } else if (agenda.due.length > 0) {
      check(story, 'chain', ++refusals < 6, 'For an hour, what was due could not start.');
      await wait(10 * MINUTE);
    } else {
      checkChain(story, home, agenda);
      const midnight = instantOf(addDays(today, 1), 0, home.settings.timezone);
      stage.pass(
        Math.min(...agenda.later.map(({ at }) => at), story.ownerAt, story.reminders.askAt, midnight, end) - story.now,
      );
    }
  }
  await settle();
  await checkHome(story, home, true);
  forgetPlan(engineOf(home));
  stage.save();
}
