// The `run` command, which starts the daemon in the foreground for one home or several.

import { resolve } from 'node:path';
import { systemZone, wallClock } from '../../base/time/time.ts';
import { logPrinter } from '../../features/scheduler/report.ts';
import { UpgradeWatcher } from '../../features/scheduler/upgrade-watcher.ts';
import { describeEngine, describeSandbox } from '../../features/status/describing.ts';
import { operation } from '../../kernel/api/operation.ts';
import { hasCap, readCap } from '../../kernel/budget/shared-caps.ts';
import type { Home } from '../../kernel/home/home.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import { runDaemon } from './daemon.ts';
import { keepHomes } from './multi-home.ts';

const AT_ONCE = 2;

async function outputFor(home: Home, say: (line: string) => void, interactive: boolean) {
  const watch = logPrinter(home, say, interactive);
  const sandbox = describeSandbox(await probeSandbox(home));
  return { watch, greeting: `Keeping ${home.root}. Engine: ${describeEngine(home)}. Sandbox: ${sandbox}.` };
}

export const run = operation({
  name: 'run',
  summary: 'Run the daemon in the foreground. Ctrl-C stops a running wake, lands its work and exits.',
  help: { heading: 'run', overview: 'Keep the agent running.' },
  parameters: {
    homes: { help: 'Several homes to keep, in place of the one.', position: 'words' },
    atOnce: { help: `How many of them may be in a wake; ${AT_ONCE} if left out.`, type: 'count', optional: true },
    usd: { help: 'Dollars a day for all of them that have the same login.', optional: true },
    wakes: { help: 'Wakes a day for all of them that have the same login.', optional: true },
  },
  async owner(owner, { homes, atOnce = AT_ONCE, usd, wakes }) {
    const { runtime, interactive } = owner;
    const caps = { usd: readCap('usd', usd ?? 'off'), wakes: readCap('wakes', wakes ?? 'off') };
    const stamp = (zone: string, line: string) => owner.say(`${wallClock(runtime.now(), zone).slice(5)}  ${line}`);
    const upgrades = new UpgradeWatcher(runtime, owner.interruption());
    const { signal } = upgrades;
    if (homes.length > 0 || hasCap(caps)) {
      const zone = systemZone();
      const say = (line: string) => stamp(zone, line);
      await upgrades.run(say, () =>
        keepHomes({
          folders: (homes.length > 0 ? homes : ['.']).map((folder) => resolve(owner.folder, folder)),
          atOnce,
          caps,
          zone,
          runtime,
          signal,
          upgrades,
          say,
          outputFor: (home, say) => outputFor(home, say, interactive),
        }),
      );
    } else {
      const { home } = owner;
      home.requireWriter();
      const say = (line: string) => stamp(home.settings.timezone, line);
      const output = await outputFor(home, say, interactive);
      await upgrades.run(say, () => runDaemon(home, { signal, upgrades, say, ...output }));
    }
    return { data: { stopped: true }, text: 'Stopped.' };
  },
});
