// Installs, starts, updates and removes a home's system service, through systemctl or launchctl.

import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { readBytes, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { errorCode, Refusal } from '../../base/text/refusal.ts';
import { oneLine, shellQuote } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import {
  COMMAND_LINE,
  describeService,
  privateVariables,
  type Service,
  STOP_SECONDS,
  variablesFile,
} from './service-files.ts';
import { mendStarter, writeStarter } from './starter.ts';

/** The service as it was installed, so that it can be removed even after the home has moved. */
export function installedService(home: Home): Service | undefined {
  const path = home.findInState('service.json');
  return path ? readJson<Service>(path) : undefined;
}

async function runCommand(home: Home, [program = '', ...args]: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env: home.runtime.env, timeout: 2 * MINUTE })).stdout.trim();
  } catch (error) {
    const cause =
      errorCode(error) === 'ENOENT' ? 'it is not installed' : oneLine((error as { stderr?: string }).stderr ?? '', 300);
    throw new Refusal(`\`${[program, ...args].map(shellQuote).join(' ')}\` failed: ${cause}.`);
  }
}

export function writeVariables(path: string, variables: [string, string][]): void {
  const lines = variables.map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  writeWhole(path, lines.join(''), { mode: 0o600, durable: true });
}

function writeService(home: Home, service: Service, files = service.files): void {
  for (const { path, text } of files) writeWhole(path, text, { durable: true });
  writeWhole(home.state('service.json'), JSON.stringify(service), { durable: true });
}

export async function startService(home: Home): Promise<void> {
  await runCommand(home, installedService(home)?.start ?? []);
}

/**
 * Rewrites the service's command to what a new install would write, and leaves its variables and the owner's edits
 * alone. This is needed after a move, since another home may come to have the old path, and for a service of release
 * 0.1.0, which names Node directly. Returns whether anything changed.
 */
export async function repointService(home: Home): Promise<boolean> {
  const old = installedService(home);
  if (!old) return false;
  mendStarter(home);
  const wanted = describeService(home, old.manager, old.name).files;
  const commandIn = (text = '') => COMMAND_LINE.exec(text)?.[0] ?? '';
  const repointed = (text: string, index: number) => text.replace(COMMAND_LINE, () => commandIn(wanted[index]?.text));
  const files = old.files.map(({ path, text }, index) => ({ path, text: repointed(text, index) }));
  if (files.every(({ text }, index) => text === old.files[index]?.text)) return false;
  const onDisk = files.flatMap(({ path }, index) => {
    const text = readBytes(path)?.toString();
    return text ? { path, text: repointed(text, index) } : [];
  });
  writeService(home, { ...old, files }, onDisk);
  // launchd reads the files at the next login. Until then the old path leads to the new one.
  if (old.manager === 'systemd') await runCommand(home, ['systemctl', '--user', 'daemon-reload']);
  return true;
}

/** Without lingering, systemd stops a user's services at logout and starts none at boot. Returns what is left to do. */
export async function enableLingering(home: Home): Promise<string | undefined> {
  const user = String(process.getuid?.());
  const state = await runCommand(home, ['loginctl', 'show-user', user, '--property=Linger', '--value']).catch(() => '');
  if (state === 'yes') return undefined;
  return runCommand(home, ['loginctl', '--no-ask-password', 'enable-linger', user]).then(
    () => undefined,
    (error: Error) =>
      `It will stop when you log out, until you run \`sudo loginctl enable-linger ${user}\`. ${error.message}`,
  );
}

/** Returns the errors of the commands that failed to stop the service. Its files are removed in any case. */
export async function uninstallService(home: Home, service: Service): Promise<string[]> {
  const failures: string[] = [];
  for (const command of service.disable)
    await runCommand(home, command).catch((error: Error) => failures.push(error.message));
  for (const { path } of service.files) removeAll(path);
  for (const path of [variablesFile(home, 'service'), home.state('service.json')]) removeAll(path);
  return failures;
}

/** `launchctl bootout` returns before the job has stopped, and until it has, `bootstrap` fails with error 5. */
async function enable(home: Home, command: string[], patience: number): Promise<void> {
  for (const deadline = performance.now() + patience; ; await sleep(SECOND / 2)) {
    try {
      return void (await runCommand(home, command));
    } catch (error) {
      if (!/Bootstrap failed: (5|37):/.test((error as Error).message) || performance.now() > deadline) throw error;
    }
  }
}

export async function installService(home: Home, service: Service): Promise<void> {
  const old = installedService(home);
  const wasStopped = old && (await uninstallService(home, old)).length < old.disable.length;
  writeStarter(home);
  writeVariables(variablesFile(home, 'service'), privateVariables(home));
  writeService(home, service);
  try {
    for (const command of service.enable) await enable(home, command, wasStopped ? (STOP_SECONDS + 10) * SECOND : 0);
  } catch (error) {
    const commands = service.enable.map((command) => `  ${command.map(shellQuote).join(' ')}`).join('\n');
    const files = service.files.map(({ path }) => `  ${path}`).join('\n');
    throw new Refusal(
      `The service is not running. ${(error as Error).message}`,
      `These files were written:\n${files}\nFrom a login session, start it with:\n${commands}`,
    );
  }
}
