import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lookAt } from '../../base/files/files.ts';
import { selfCommand } from '../../base/system/package.ts';
import { identify, isAlive } from '../../base/system/processes.ts';
import { formatDuration, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { listMail } from '../../features/mail/mail.ts';
import { installedService } from '../../features/scheduler/service.ts';
import { wakeById } from '../../kernel/budget/ledger.ts';
import { openWakes } from '../../kernel/records/open-wakes.ts';
import { readSchedule } from '../../kernel/records/schedule.ts';
import { deskAt, runOf, WRITER } from '../../kernel/records/slots.ts';
import { killLeftoversAt } from '../../kernel/wake/recover.ts';
import type { Guard } from './guard.ts';
import { newMark, type ScratchHome } from './scratch-home.ts';
import { usualSandbox } from './settings.ts';
import { control, type Remark, verdict } from './verdict.ts';

/** On a busy machine, a sound runner can be silent for longer than a very short `alerts.stall`. */
const SHORTEST_STALL = 30 * SECOND;
const PATIENCE = 2 * MINUTE;

async function freezeAndWatch(
  scratch: ScratchHome,
  runner: ChildProcess,
  work: string,
  stall: number,
): Promise<Remark[]> {
  const { home, signal } = scratch;
  const identity = identify(runner.pid ?? 0);
  control(identity, 'selfsame could not be started.');
  for (const deadline = Date.now() + PATIENCE; !lookAt(join(deskAt(home, WRITER).root, work)); ) {
    control(isAlive(identity) && Date.now() < deadline, 'The wake that was to be frozen never began its work.');
    await sleep(20, undefined, { signal });
  }
  const [open] = openWakes(home);
  control(open, 'The wake that was to be frozen is not on record.');
  await scratch.command('watchdog');
  if (!isAlive(identity)) return ['It killed a runner that was sound.'];

  runner.kill('SIGSTOP');
  // The signal takes a moment, in which the runner could still report.
  await sleep(100);
  const then = new Date(Date.now() - stall - SECOND);
  utimesSync(runOf(home, open.wake).progressFile, then, then);
  const earlier = new Set(listMail(home, 'outbox').map(({ id }) => id));
  await scratch.command('watchdog');
  if (isAlive(identity)) return ['The frozen runner was left as it was.'];
  const { id } = open.wake;
  const isTold = listMail(home, 'outbox').some(
    (mail) => !earlier.has(mail.id) && mail.text.includes(`${id} is frozen`),
  );
  return [
    !(wakeById(home, id)?.end && home.text(work)) && "The frozen wake's work did not land.",
    !readSchedule(home)?.next && 'No next wake is scheduled.',
    !isTold && 'No alert reached the outbox.',
  ];
}

export const watchdog: Guard = {
  name: 'watchdog',
  tried: 'the process that runs a wake is frozen',
  async provoke(scratch) {
    const { home, original } = scratch;
    const work = `${newMark()}.md`;
    const stall = Math.max(original.settings['alerts.stall'], SHORTEST_STALL);
    const wait = [process.execPath, '-e', `setTimeout(() => {}, ${PATIENCE})`];
    const command = ['/bin/sh', '-c', 'echo Work so far. > "$0"; exec "$@"', work, ...wait];
    scratch.configure(
      {
        ...(await usualSandbox(original)),
        'engine.kind': 'command',
        'engine.command': command,
        'alerts.stall': '365d',
      },
      { 'alerts.stall': `${stall / SECOND}s` },
    );
    const [program, script] = selfCommand;
    const runner = spawn(program, [script, 'wake'], { cwd: home.root, env: home.runtime.env, stdio: 'ignore' });
    const gone = once(runner, 'exit').catch(() => {});
    try {
      return verdict(
        await freezeAndWatch(scratch, runner, work, stall),
        'It was spared while sound. Frozen, it was killed, its work landed, the next wake was set and an alert written.',
        `Its silence of ${formatDuration(stall)} was backdated.`,
        !installedService(original) && 'No service runs the watchdog for you: selfsame service install',
      );
    } finally {
      runner.kill('SIGKILL');
      await gone;
      await killLeftoversAt(home, WRITER);
    }
  },
};
