import { utimesSync } from 'node:fs';
import type { StartRow } from '../budget/ledger.ts';
import { lookAt, readJson, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { isLocked } from '../home/locks.ts';
import { MINUTE } from '../home/quantity.ts';
import { isAlive, type ProcessIdentity } from '../sandbox/processes.ts';
import { type Progress, RunFolder } from '../wake/run-folder.ts';
import { readSchedule } from '../wake/schedule.ts';

/** What the daemon's loop writes each time round. A process that is merely alive writes nothing. */
export interface Pulse {
  process: ProcessIdentity | undefined;
  /** It was told to stop, and did. */
  stopped?: true;
  /** What went wrong the last time round. */
  error?: string | undefined;
}

export function writePulse(home: Home, pulse: Pulse): void {
  const path = home.state('daemon.json');
  try {
    writeWhole(path, JSON.stringify(pulse));
  } catch {
    // A time stamp needs no room, so a full disk does not make the daemon look frozen.
    utimesSync(path, new Date(), new Date());
  }
}

export interface DaemonState {
  state: 'running' | 'stalled' | 'died' | 'stopped';
  pulse: Pulse | undefined;
  /** Milliseconds since the last pulse. */
  silence: number;
}

export function daemonState(home: Home): DaemonState {
  const path = home.findInState('daemon.json');
  const pulse = path ? readJson<Pulse>(path) : undefined;
  const silence = Date.now() - ((path && lookAt(path)?.mtimeMs) || 0);
  if (!pulse || pulse.stopped) return { state: 'stopped', pulse, silence };
  if (!isLocked(home.lockPath('daemon'))) return { state: 'died', pulse, silence };
  return { state: silence > home.settings['alerts.stall'] ? 'stalled' : 'running', pulse, silence };
}

export interface OpenWake {
  wake: StartRow;
  progress: Progress | undefined;
  state: 'running' | 'stalled' | 'orphaned';
}

/** Landing a big wake can take a while, and writes no progress. */
const LANDING_TIME = 10 * MINUTE;

export function openWake(home: Home): OpenWake | undefined {
  const wake = readSchedule(home)?.open[0];
  if (!wake) return undefined;
  const run = home.findInState() ? new RunFolder(home, wake.id) : undefined;
  const progress = run?.progress();
  if (!progress?.runner || !isAlive(progress.runner) || !isLocked(home.lockPath('writer'))) {
    return { wake, progress, state: 'orphaned' };
  }
  const patience = home.settings['alerts.stall'] + (progress.ending ? LANDING_TIME : 0);
  return { wake, progress, state: Date.now() - (run?.lastSign() ?? 0) > patience ? 'stalled' : 'running' };
}
