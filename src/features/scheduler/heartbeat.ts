import { utimesSync } from 'node:fs';
import { lookAt, readJson, writeWhole } from '../../base/files/files.ts';
import { isLocked } from '../../base/files/locks.ts';
import { isAlive, type ProcessIdentity } from '../../base/system/processes.ts';
import type { Home } from '../../kernel/home/home.ts';
import { LANDING_TIME, type OpenWake } from '../../kernel/records/open-wakes.ts';

/** What the daemon's loop writes each time round. A process that is merely alive writes nothing. */
export interface Heartbeat {
  process: ProcessIdentity | undefined;
  /** It was told to stop, and did. */
  stopped?: true;
  /** What went wrong the last time round. */
  error?: string | undefined;
  /** What other homes keep it waiting for. */
  heldUp?: string | undefined;
}

export function writeHeartbeat(home: Home, heartbeat: Heartbeat): void {
  const path = home.state('daemon.json');
  try {
    writeWhole(path, JSON.stringify(heartbeat));
  } catch {
    // A time stamp needs no room, so a full disk does not make the daemon look frozen.
    utimesSync(path, new Date(), new Date());
  }
}

export interface DaemonState {
  state: 'running' | 'stalled' | 'died' | 'stopped';
  heartbeat: Heartbeat | undefined;
  /** Milliseconds since the last pulse. */
  silence: number;
}

export function daemonState(home: Home): DaemonState {
  const path = home.findInState('daemon.json');
  const heartbeat = path ? readJson<Heartbeat>(path) : undefined;
  const silence = Date.now() - ((path && lookAt(path)?.mtimeMs) || 0);
  if (!heartbeat || heartbeat.stopped) return { state: 'stopped', heartbeat, silence };
  if (!isLocked(daemonLock(home))) return { state: 'died', heartbeat, silence };
  return { state: silence > home.settings['alerts.stall'] ? 'stalled' : 'running', heartbeat, silence };
}

/** What a night's runner writes as it goes. */
export interface NightHeartbeat {
  process: ProcessIdentity | undefined;
  night: string;
  stage: string;
  /** How many times this stage has been begun. */
  tries: number;
}

export const NIGHT_HEARTBEAT_FILE = 'night.json';

export function nightHeartbeat(home: Home): (NightHeartbeat & { state: OpenWake['state'] }) | undefined {
  const path = home.findInState(NIGHT_HEARTBEAT_FILE);
  const heartbeat = path && readJson<NightHeartbeat>(path);
  if (!heartbeat) return undefined;
  if (!heartbeat.process || !isAlive(heartbeat.process) || !isNight(home)) return { ...heartbeat, state: 'orphaned' };
  const silence = Date.now() - (lookAt(path)?.mtimeMs ?? 0);
  return { ...heartbeat, state: silence > home.settings['alerts.stall'] + LANDING_TIME ? 'stalled' : 'running' };
}

/** While a night runs, or waits for a slot, no wake starts but its own. */
export function isNight(home: Home): boolean {
  return isLocked(nightLock(home));
}

export const NIGHT_RUNS = 'The night is running, and no other wake starts until it is over.';

/** Held throughout `selfsame run`. */
export function daemonLock(home: Home): string {
  return home.lockPath('daemon');
}

/** Held throughout a night. */
export function nightLock(home: Home): string {
  return home.lockPath('night');
}
