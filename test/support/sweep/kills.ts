// Kills commands at random moments. The seed fixes the draws; where each kill falls also depends on the machine's pace.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder, unlessAbsent } from '../../../src/base/files/files.ts';
import { signal } from '../../../src/base/system/processes.ts';
import type { Owner } from './owner.ts';

const KILLS_PER_AUDIT = 100;
const SHARE = { spared: 0.05, wholeTree: 0.4, inCompany: 0.25 };

/** What a command may say after others were killed. */
export const AFTERMATH =
  /in a row did not finish|was cut short \d times|Dream \S+ ended as interrupted|The daemon died/;
/** And while others run, or their git children do. */
const BUSY = /Another wake is running|A night is running|The night is running/;

function childrenOf(pid: number): number[] {
  const listed = existsSync('/proc/thread-self/children')
    ? listFolder(`/proc/${pid}/task`).map((task) =>
        unlessAbsent(() => readFileSync(`/proc/${pid}/task/${task}/children`)),
      )
    : [spawnSync('pgrep', ['-P', String(pid)]).stdout];
  return (listed.join(' ').match(/\d+/g) ?? []).map(Number);
}

/** Each is frozen before its children are listed, so that it cannot collect one and free its id for a stranger. */
export function freeze(pid: number): number[] {
  signal(pid, 'SIGSTOP');
  return [pid, ...childrenOf(pid).flatMap(freeze)];
}

/** What a kill has left for the next command to recover. */
function wreckage(world) {
  return {
    commit: world.has('.git/selfsame/intent.json'),
    wake: world.schedule().open.length > 0,
    stage: existsSync(world.state('night.json')) && JSON.parse(readFileSync(world.state('night.json'), 'utf8')).stage,
  };
}

/** How far a wake has come, given the number of launches before it. */
function phaseOf(owner: Owner, launched: number): string {
  const id = owner.launches()[launched];
  if (!id) return 'before the engine';
  return owner.accepted().some(([wake, what]) => wake === id && what === 'finished') ? 'after it' : 'while it ran';
}

export function count(counts, name: string): void {
  counts[name] = (counts[name] ?? 0) + 1;
}

export function newTally() {
  return {
    kills: 0,
    byTarget: {},
    byPhase: {},
    byStage: {},
    inCompany: 0,
    withChildren: 0,
    inCommit: 0,
    afterWreck: 0,
  };
}

/** Goes on until `kills` processes have died of one, or something is wrong. */
export async function sweepKills(owner: Owner, kills: number, tally = newTally(), onAudit = () => {}) {
  const { world, random } = owner;
  const timed = async (work) => {
    const began = performance.now();
    await work();
    return performance.now() - began;
  };
  // A kill before Node has started proves nothing.
  const startUp = await timed(() => world.ok('--version'));
  const usual = await timed(async () => owner.judge(await owner.start('send').ended));
  const wake = await timed(async () => owner.judge(await owner.start('wake').ended));
  // Each span shrinks when a command outruns its kill and grows when it does not, so that about one in five gets away.
  const spans = { wake: 1.3 * wake, run: 2 * wake, night: 3 * wake };
  let left = kills;

  const attack = async (name, company, wreck) => {
    const [isSpared, isWholeTree, moment] = [random() < SHARE.spared, random() < SHARE.wholeTree, random()];
    const launched = owner.launches().length;
    const { child, ended } = owner.start(name);
    spans[name] ??= usual;
    const delay = (startUp + moment * Math.max(spans[name] - startUp, 1)) * Math.sqrt(company);
    let victims = [];
    // The daemon never ends by itself.
    if (!isSpared || name === 'run') {
      await Promise.race([ended, sleep(delay, undefined, { ref: false })]);
      if (child.exitCode === null) victims = isWholeTree ? freeze(child.pid) : [child.pid];
      for (const pid of victims) signal(pid, 'SIGKILL');
    }
    const after = wreckage(world);
    const phase = phaseOf(owner, launched);
    const result = await ended;
    owner.judge(result, new RegExp(`${AFTERMATH.source}|${BUSY.source}`));
    // One that was turned away as busy says nothing of how long the work takes.
    if (result.code === 0 && !isSpared) spans[name] *= 0.85;
    else if (result.isKilled && name !== 'run') spans[name] *= 1.04;
    if (!result.isKilled) return;
    tally.kills++;
    left--;
    count(tally.byTarget, name);
    if (name === 'wake') count(tally.byPhase, phase);
    if (name === 'night' && after.stage) count(tally.byStage, after.stage);
    tally.inCompany += Number(company > 1);
    tally.withChildren += Number(victims.length > 1);
    tally.inCommit += Number(after.commit);
    tally.afterWreck += Number(wreck.commit || (wreck.wake && ['wake', 'night', 'run', 'watchdog'].includes(name)));
  };

  while (left > 0 && owner.defects.length === 0) {
    const auditAt = Math.max(0, left - KILLS_PER_AUDIT);
    while (left > auditAt && owner.defects.length === 0) {
      const size = random() < SHARE.inCompany ? 2 + Math.floor(2 * random()) : 1;
      const drawn = Array.from({ length: Math.min(size, left - auditAt) }, () => owner.choose());
      // Two that draw on one stock might find a single subject there.
      const names = drawn.filter(
        (name, at) => drawn.findIndex((other) => rivals(name, other)) === at || name === 'wake',
      );
      const wreck = wreckage(world);
      await Promise.all(names.map((name) => attack(name, names.length, wreck)));
    }
    await owner.settle(AFTERMATH);
    onAudit();
  }
  return tally;
}

const rivals = (one, other) => one.split(' ')[0] === other.split(' ')[0];
