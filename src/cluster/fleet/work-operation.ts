import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { formatDuration, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { wallClock } from '../../base/time/time.ts';
import { UpgradeWatcher } from '../../features/scheduler/upgrade-watcher.ts';
import { operation } from '../../kernel/api/operation.ts';
import { duration } from '../../kernel/settings/types.ts';
import { CopyCache } from './copy-cache.ts';
import { withDatabase } from './database.ts';
import { keysFolder } from './keys.ts';
import { Worker } from './worker.ts';

const DEFAULTS = { atOnce: 4, cache: 1000, lease: '5m', look: '15m', drain: '30m' };
const MOST_AT_ONCE = 100;

function readDuration(name: 'lease' | 'look' | 'drain', given: string | undefined): number {
  const value = duration.read(given ?? DEFAULTS[name]);
  // A timer cannot wait for much longer.
  if (value && value >= SECOND && value <= 86_400 * SECOND) return value;
  throw new Refusal(
    `\`${name}\` must be a duration from 1s to 1d, not \`${oneLine(given ?? '', 20)}\`.`,
    undefined,
    'usage',
  );
}

export const fleetWork = operation({
  name: 'fleet work',
  summary:
    "Be one of the fleet's workers. SIGTERM or Ctrl-C lets running wakes finish; a second SIGTERM stops them, and publishes their work.",
  parameters: {
    atOnce: {
      help: `Agents at once; ${DEFAULTS.atOnce} if left out, and at most ${MOST_AT_ONCE}.`,
      type: 'count',
      optional: true,
    },
    lease: {
      help: `How long after a worker falls silent another may take over; ${DEFAULTS.lease} if left out.`,
      optional: true,
    },
    look: { help: `The longest gap between two looks at an agent; ${DEFAULTS.look} if left out.`, optional: true },
    drain: { help: `How long running wakes get after SIGTERM; ${DEFAULTS.drain} if left out.`, optional: true },
    cache: { help: `How many homes it keeps copies of; ${DEFAULTS.cache} if left out.`, type: 'count', optional: true },
    metrics: { help: 'Serve /metrics at this PORT on loopback, or at HOST:PORT.', optional: true },
  },
  async owner(owner, { atOnce = DEFAULTS.atOnce, cache: most = DEFAULTS.cache, metrics, ...given }) {
    const { runtime } = owner;
    if (atOnce > MOST_AT_ONCE) throw new Refusal(`\`at-once\` may be at most ${MOST_AT_ONCE}.`, undefined, 'usage');
    const lease = readDuration('lease', given.lease);
    const look = readDuration('look', given.look);
    const grace = readDuration('drain', given.drain);
    const keys = keysFolder(runtime);
    const say = (line: string) => owner.say(`${wallClock(runtime.now(), 'UTC').slice(5)}  ${line}`);

    const upgrades = new UpgradeWatcher(runtime, owner.interruption());
    const drain = upgrades.signal;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    drain.addEventListener('abort', () => {
      setTimeout(() => stop.abort(), grace).unref();
      process.once('SIGTERM', () => stop.abort());
    });
    const work = () =>
      withDatabase(runtime, async (database) => {
        const cache = await CopyCache.take(runtime, most);
        const worker = new Worker(
          { database, cache, runtime, leaseDuration: lease, lookInterval: look, stop: stop.signal, say },
          atOnce,
        );
        const server = metrics && (await (await import('./metrics-server.ts')).serveMetrics(metrics, database, worker));
        say(
          `Worker ${worker.name}, on ${database.name}: ${atOnce} at once, leases of ${formatDuration(lease)}, keys from ${keys}.`,
        );
        if (server) say(`The metrics are on port ${(server.address() as AddressInfo).port}.`);
        await worker.run(drain);
        if (server) server.close().closeAllConnections();
        cache.release();
        return { data: { stopped: true, visits: worker.results }, text: 'Stopped.' };
      });
    return upgrades.run(say, work);
  },
});
