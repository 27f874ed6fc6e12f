// Generates the systemd units, launchd plists and cron line that run the daemon and the watchdog. `service.ts` installs
// them.

import { basename, dirname, join } from 'node:path';
import { Refusal } from '../../base/text/refusal.ts';
import { shellQuote } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { stateRoot, userHome } from '../../kernel/home/state-folder.ts';
import { folderVariables } from '../../kernel/sandbox/credentials.ts';
import { NETWORK_VARIABLES } from '../../kernel/sandbox/environment.ts';
import { REGISTRY_VARIABLES } from '../../kernel/sandbox/registries.ts';
import { TOOLCHAIN_VARIABLES } from '../../kernel/sandbox/toolchains.ts';
import { lastingCommand, VARIABLES_FILE } from './starter.ts';

export const MANAGERS = ['systemd', 'launchd'] as const;

/**
 * A home's system service as data: the files to write, and the commands that enable, start and disable it.
 * `describeService` makes one, and `installService` stores it in the state folder as `service.json`.
 */
export interface Service {
  manager: (typeof MANAGERS)[number];
  name: string;
  files: { path: string; text: string }[];
  enable: string[][];
  start: string[];
  disable: string[][];
}

const WATCHDOG_SECONDS = 300;
/** How long the daemon may take to stop, as under systemd by default. */
export const STOP_SECONDS = 90;

/** The line of a service's file that says what it runs. */
export const COMMAND_LINE = /^(ExecStart=|<key>ProgramArguments<\/key><array>).*$/m;

function commandFor(home: Home, verb: string): string[] {
  return [...lastingCommand(home), '-C', home.root, verb];
}

const RECORDED = ['PATH', 'LANG', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', ...TOOLCHAIN_VARIABLES];

/**
 * The proxy variables that hold a password. Other users can read a service's environment, so these go in a private
 * file.
 */
export function privateVariables(home: Home): [string, string][] {
  return Object.entries(home.runtime.env).filter(
    (entry): entry is [string, string] => NETWORK_VARIABLES.test(entry[0]) && Boolean(entry[1]?.includes('@')),
  );
}

export function variablesFile(home: Home, reader: 'service' | 'cron'): string {
  return home.state(`${reader}-variables.sh`);
}

/**
 * The variables to write into the service, which inherits nothing from a shell. They say where things are. An address
 * with a password is left out.
 */
export function environment(home: Home): [string, string][] {
  const kept = Object.entries(home.runtime.env).filter(
    ([name, value = '']) =>
      RECORDED.includes(name) ||
      folderVariables(home).includes(name) ||
      ((NETWORK_VARIABLES.test(name) || REGISTRY_VARIABLES.test(name)) && !value.includes('@')),
  );
  const all = [
    ...kept.sort(),
    ['XDG_STATE_HOME', dirname(stateRoot(home.runtime))],
    [VARIABLES_FILE, variablesFile(home, 'service')],
  ];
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
        '[Unit]',
        `Description=${name}`,
        'StartLimitIntervalSec=0',
        '',
        '[Service]',
        exec('run'),
        ...variables,
        'Restart=always',
        'RestartSec=10',
        '# Only the daemon gets SIGTERM, so that it can stop the engine and land its work.',
        'KillMode=mixed',
        '',
        '[Install]',
        'WantedBy=default.target',
      ]),
      file('-watchdog.service', [
        '[Unit]',
        `Description=Watchdog of ${name}`,
        '',
        '[Service]',
        'Type=oneshot',
        exec('watchdog'),
        ...variables,
        'TimeoutStartSec=30min',
      ]),
      file('-watchdog.timer', [
        '[Unit]',
        `Description=Watchdog of ${name}`,
        '',
        '[Timer]',
        `OnActiveSec=${WATCHDOG_SECONDS}`,
        `OnUnitInactiveSec=${WATCHDOG_SECONDS}`,
        '',
        '[Install]',
        'WantedBy=timers.target',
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
    job(name, 'run', [
      '<key>RunAtLoad</key><true/>',
      '<key>KeepAlive</key><true/>',
      // launchd would otherwise kill it within seconds, while it stops the engine and lands its work.
      `<key>ExitTimeOut</key><integer>${STOP_SECONDS}</integer>`,
    ]),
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

function requirePlainText(home: Home): void {
  if (/\p{Cc}/u.test([...commandFor(home, ''), ...environment(home).flat()].join(''))) {
    throw new Refusal("The home's path or PATH has a control character in it, which a service file cannot hold.");
  }
}

export function describeService(home: Home, manager: Service['manager'], name = nameFor(home)): Service {
  requirePlainText(home);
  return (manager === 'systemd' ? systemd : launchd)(home, name);
}

export function cronLine(home: Home): string {
  requirePlainText(home);
  const command = `${VARIABLES_FILE}=${shellQuote(variablesFile(home, 'cron'))} ${commandFor(home, 'watchdog').map(shellQuote).join(' ')}`;
  return `*/${WATCHDOG_SECONDS / 60} * * * * ${command.replaceAll('%', '\\%')} > /dev/null`;
}
