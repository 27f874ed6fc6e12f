import { engineOf } from '../engines/registry.ts';
import type { Home } from '../home/home.ts';
import { explain } from '../home/refusal.ts';
import { columns, oneLine } from '../home/text.ts';
import { probeSandbox } from '../sandbox/sandbox.ts';
import { conditions } from '../schedule/health.ts';
import { readSituation } from '../schedule/plan.ts';
import { daemonState } from '../schedule/pulse.ts';
import { installedService } from '../schedule/service.ts';
import { operation } from '../wake/operation.ts';
import { blemishes, describeDaemon, describeEngine, describeSandbox } from './status.ts';

interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

function advise(name: string, isWell: boolean, detail: string): Check {
  return { name, status: isWell ? 'ok' : 'warn', detail };
}

async function checkRepository({ repository }: Home): Promise<Check> {
  try {
    const { text } = await repository.git(['--version']);
    await repository.git(['fsck', '--connectivity-only', '--no-dangling', '--no-progress']);
    return { name: 'git', status: 'ok', detail: `${text}; the history is whole` };
  } catch (error) {
    return { name: 'git', status: 'fail', detail: oneLine(explain(error), 400) };
  }
}

function checkSetUp(home: Home): Check[] {
  const { settings } = home;
  const unset = settings['engine.env'].filter((name) => !home.runtime.env[name]);
  const [isKeeper, daemon, service] = [home.role === 'keeper', daemonState(home), installedService(home)];
  const hasChannel = Boolean(settings['alerts.webhook'] ?? settings['alerts.command'][0]);
  return [
    advise(
      'keeper',
      isKeeper,
      isKeeper ? 'this copy has the key' : 'no key here, so it is read-only: `selfsame keeper claim`',
    ),
    advise('engine', !engineOf(home).obstacle(home), describeEngine(home)),
    ...unset.map((name) => advise('engine', false, `${name} is in engine.env, but is not set here`)),
    advise('daemon', daemon.state === 'running', describeDaemon(daemon)),
    advise(
      'watchdog',
      Boolean(service),
      service ? `installed with ${service.name}` : 'none: `selfsame service install` adds one',
    ),
    advise(
      'alerts',
      hasChannel,
      hasChannel ? 'try them with `selfsame alerts test`' : 'outbox only: set alerts.webhook or alerts.command',
    ),
  ];
}

export const doctor = operation({
  name: 'doctor',
  summary: 'Check the home, the engine, the sandbox and the service, and say how to mend what is wrong.',
  parameters: {},
  async owner({ home, features }) {
    const situation = readSituation(home, features);
    const sandbox = await probeSandbox(home);
    const failing = (await conditions(home, features, situation)).filter((condition) => condition.failing);
    const checks: Check[] = [
      await checkRepository(home),
      ...checkSetUp(home),
      advise('sandbox', sandbox.active, describeSandbox(sandbox)),
      ...(situation.schedule.paused ? [advise('wakes', false, 'paused: `selfsame resume`')] : []),
      ...blemishes(home, situation).map((detail) => advise('home', false, detail)),
      ...failing.map(({ text }): Check => ({ name: 'wakes', status: 'fail', detail: text })),
      ...(failing.length > 0 ? [] : [advise('wakes', true, 'the settings, kernel and directives are sound')]),
    ];
    const ok = checks.every((check) => check.status !== 'fail');
    const rows = checks.map(({ name, status, detail }) => [
      status === 'fail' ? 'FAIL' : status,
      name,
      detail.replaceAll('\n', ' '),
    ]);
    return { data: { ok, checks, sandbox }, text: columns(rows), failed: !ok };
  },
});
