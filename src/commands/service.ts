import type { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { deliver, newAlert } from '../schedule/alerts.ts';
import { daemonState } from '../schedule/pulse.ts';
import { installedService, installService, uninstallService } from '../schedule/service.ts';
import { describeService, MANAGERS, type Service } from '../schedule/service-files.ts';
import { watchdog as inspect } from '../schedule/watchdog.ts';
import { operation } from '../wake/operation.ts';

function advice(home: Home, { manager }: Service): string[] {
  const { settings } = home;
  const names = [...home.namedVariables().keys()];
  const how = manager === 'systemd' ? 'in a file in ~/.config/environment.d/' : 'with `launchctl setenv`';
  return [
    manager === 'systemd' && 'To keep it running while you are logged out: loginctl enable-linger',
    names.length > 0 && `A service does not inherit your shell. Set ${names.join(', ')} ${how}.`,
    !settings['alerts.webhook'] &&
      !settings['alerts.command'][0] &&
      'Alerts reach only the outbox until you set alerts.webhook or alerts.command.',
  ].filter((line) => line !== false);
}

const install = operation({
  name: 'service install',
  summary: 'Run the daemon in the background, with a watchdog, as systemd user units or launchd agents.',
  parameters: {
    manager: { help: "This system's own, unless you say otherwise.", choices: MANAGERS, optional: true },
    print: { help: 'Show the files and install nothing.', type: 'flag' },
  },
  async owner({ home }, { manager = process.platform === 'darwin' ? 'launchd' : 'systemd', print }) {
    home.requireKeeper();
    const service = describeService(home, manager);
    const data = { name: service.name, manager, files: service.files, installed: !print };
    if (print)
      return {
        data,
        text: service.files
          .map(({ path, text }) => `# ${path}\n${text}`)
          .join('\n')
          .trimEnd(),
      };
    if (daemonState(home).state === 'running' && !installedService(home)) {
      throw new Refusal('`selfsame run` is running for this home.', 'Stop it first; the service takes its place.');
    }
    await installService(home, service);
    return {
      data,
      text: [`Installed and started ${service.name}, with its watchdog.`, ...advice(home, service)].join('\n'),
    };
  },
});

const uninstall = operation({
  name: 'service uninstall',
  summary: 'Stop the service and its watchdog, and remove their files.',
  parameters: {},
  async owner({ home }) {
    const service = installedService(home);
    if (!service) throw new Refusal('No service is installed for this home.');
    const warnings = await uninstallService(home, service);
    return { data: { name: service.name, installed: false }, text: `Removed ${service.name}.`, warnings };
  },
});

const watchdog = operation({
  name: 'watchdog',
  summary: 'Check for progress once, repair the chain and alert. The service runs this every five minutes.',
  parameters: {},
  async owner({ home, features }) {
    const found = await inspect(home, features);
    const lines = [...found.problems, ...found.repairs, ...(found.alerts.length > 0 ? ['The owner was alerted.'] : [])];
    const quiet =
      daemonState(home).state === 'running' ? 'All is well.' : 'Nothing is wrong, but no daemon is running.';
    return { data: found, text: lines.join('\n') || quiet, failed: !found.healthy };
  },
});

const testAlerts = operation({
  name: 'alerts test',
  summary: 'Send a test alert to the outbox, alerts.webhook and alerts.command.',
  parameters: {},
  async owner({ home }) {
    home.requireKeeper();
    const alert = newAlert(home, 'test', 'This is a test alert.');
    await deliver(home, alert);
    const { 'alerts.webhook': webhook, 'alerts.command': command } = home.settings;
    const channels = ['the outbox', webhook && 'the webhook', command[0] && 'the command']
      .filter(Boolean)
      .join(' and ');
    const failed = alert.pending.length > 0;
    return {
      data: { id: alert.id, failed: alert.pending },
      text: failed ? `Not delivered: ${alert.error}.` : `Sent to ${channels}.`,
      failed,
    };
  },
});

export const serviceOperations = [install, uninstall, watchdog, testAlerts];
