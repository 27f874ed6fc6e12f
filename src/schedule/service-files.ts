import { basename, dirname, join } from 'node:path';
import type { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { selfCommand } from '../home/runtime.ts';
import { stateRoot, userHome } from '../home/state-folder.ts';
import { MOVED_BY } from '../sandbox/credentials.ts';
import { REGISTRY_VARIABLES } from '../sandbox/registries.ts';
import { TOOLCHAIN_VARIABLES } from '../sandbox/toolchains.ts';
import { NETWORK_VARIABLES } from '../wake/environment.ts';

export const MANAGERS = ['systemd', 'launchd'] as const;

/** A service as files, and the commands that put it in force. */
export interface Service {
  manager: (typeof MANAGERS)[number];
  name: string;
  /** The home's path in its files, where that is on record. */
  root?: string;
  files: { path: string; text: string }[];
  enable: string[][];
  start: string[];
  disable: string[][];
}

const WATCHDOG_SECONDS = 300;

function commandFor(home: Home, verb: string): string[] {
  return [...selfCommand, '-C', home.root, verb];
}

const RECORDED = ['PATH', 'LANG', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', ...MOVED_BY, ...TOOLCHAIN_VARIABLES];

/** A service inherits nothing from a shell. These say where things are; a proxy or a registry with a password is left out. */
export function environment(home: Home): [string, string][] {
  const kept = Object.entries(home.runtime.env).filter(
    ([name, value = '']) =>
      RECORDED.includes(name) ||
      ((NETWORK_VARIABLES.test(name) || REGISTRY_VARIABLES.test(name)) && !value.includes('@')),
  );
  const all = [...kept.sort(), ['XDG_STATE_HOME', dirname(stateRoot(home.runtime))]];
  return all.filter((entry): entry is [string, string] => Boolean(entry[1]));
}

function systemd(home: Home, name: string): Service {
  const quote = (word: string) => `"${word.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
  const exec = (verb: string) =>
    `ExecStart=${commandFor(home, verb)
      .map((word) => quote(word).replaceAll('$', '$$$$'))
      .join(' ')}`;
  const variables = environment(home).map((entry) => `Environment=${quote(entry.join('='))}`);
  const folder = join(home.runtime.env.XDG_CONFIG_HOME || join(userHome(home.runtime), '.config'), 'systemd', 'user');
  const file = (suffix: string, lines: string[]) => ({
    path: join(folder, name + suffix),
    text: `${lines.join('\n')}\n`,
  });
  const units = [`${name}.service`, `${name}-watchdog.timer`];
  const control = (...args: string[]) => ['systemctl', '--user', ...args];
  return {
    manager: 'systemd',
    name,
    files: [
      file('.service', [
        ...['[Unit]', `Description=${name}`, 'StartLimitIntervalSec=0', ''],
        ...['[Service]', exec('run'), ...variables, 'Restart=always', 'RestartSec=10'],
        ...['# Only the daemon gets SIGTERM, so that it can stop the engine and land its work.', 'KillMode=mixed', ''],
        ...['[Install]', 'WantedBy=default.target'],
      ]),
      file('-watchdog.service', [
        ...['[Unit]', `Description=Watchdog of ${name}`, ''],
        ...['[Service]', 'Type=oneshot', exec('watchdog'), ...variables, 'TimeoutStartSec=30min'],
      ]),
      file('-watchdog.timer', [
        ...['[Unit]', `Description=Watchdog of ${name}`, ''],
        ...['[Timer]', `OnActiveSec=${WATCHDOG_SECONDS}`, `OnUnitInactiveSec=${WATCHDOG_SECONDS}`, ''],
        ...['[Install]', 'WantedBy=timers.target'],
      ]),
    ],
    enable: [control('daemon-reload'), control('enable', ...units), control('restart', ...units)],
    start: control('start', `${name}.service`),
    disable: [control('disable', '--now', ...units)],
  };
}

function launchd(home: Home, name: string): Service {
  const text = (value: string) => value.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const string = (value: string) => `<string>${text(value)}</string>`;
  const job = (label: string, verb: string, schedule: string[]) => ({
    path: join(userHome(home.runtime), 'Library', 'LaunchAgents', `${label}.plist`),
    text: [
      '<?xml version="1.0" encoding="UTF-8"?>',
      '<plist version="1.0"><dict>',
      `<key>Label</key>${string(label)}`,
      `<key>ProgramArguments</key><array>${commandFor(home, verb).map(string).join('')}</array>`,
      '<key>EnvironmentVariables</key><dict>',
      ...environment(home).map(([key, value]) => `  <key>${key}</key>${string(value)}`),
      '</dict>',
      ...['StandardOutPath', 'StandardErrorPath'].map((key) => `<key>${key}</key>${string(home.state('service.log'))}`),
      ...schedule,
      '</dict></plist>\n',
    ].join('\n'),
  });
  const files = [
    job(name, 'run', ['<key>RunAtLoad</key><true/>', '<key>KeepAlive</key><true/>']),
    job(`${name}-watchdog`, 'watchdog', [`<key>StartInterval</key><integer>${WATCHDOG_SECONDS}</integer>`]),
  ];
  const domain = `gui/${process.getuid?.()}`;
  const each = (verb: string) => files.map(({ path }) => ['launchctl', verb, domain, path]);
  const start = ['launchctl', 'kickstart', `${domain}/${name}`];
  return { manager: 'launchd', name, files, enable: each('bootstrap'), start, disable: each('bootout') };
}

function nameFor(home: Home): string {
  const folder = basename(home.root).replace(/[^\w-]+/g, '-');
  return `selfsame-${folder.slice(0, 40)}-${basename(home.state()).slice(0, 6)}`;
}

export function describeService(home: Home, manager: Service['manager'], name = nameFor(home)): Service {
  if (/\p{Cc}/u.test([...commandFor(home, ''), ...environment(home).flat()].join(''))) {
    throw new Refusal("The home's path or PATH has a control character in it, which a service file cannot hold.");
  }
  return { ...(manager === 'systemd' ? systemd : launchd)(home, name), root: home.root };
}
