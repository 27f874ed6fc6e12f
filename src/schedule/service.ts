import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { readJson, removeAll, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { MINUTE } from '../home/quantity.ts';
import { errorCode, Refusal } from '../home/refusal.ts';
import { formerRoots } from '../home/state-folder.ts';
import { oneLine, shellQuote } from '../home/text.ts';
import { describeService, type Service } from './service-files.ts';

/** As it was installed, so that it can be removed even after the home has moved. */
export function installedService(home: Home): Service | undefined {
  const path = home.findInState('service.json');
  return path ? readJson<Service>(path) : undefined;
}

async function control(home: Home, [program = '', ...args]: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env: home.runtime.env, timeout: 2 * MINUTE })).stdout.trim();
  } catch (error) {
    const cause =
      errorCode(error) === 'ENOENT' ? 'it is not installed' : oneLine((error as { stderr?: string }).stderr ?? '', 300);
    throw new Refusal(`\`${[program, ...args].map(shellQuote).join(' ')}\` failed: ${cause}.`);
  }
}

function writeService(home: Home, service: Service): void {
  for (const { path, text } of service.files) writeWhole(path, text, { durable: true });
  writeWhole(home.state('service.json'), JSON.stringify(service), { durable: true });
}

export async function startService(home: Home): Promise<void> {
  await control(home, installedService(home)?.start ?? []);
}

/** After a move, has the service name the home's new path, since another home may come to have the old one. */
export async function repointService(home: Home): Promise<void> {
  const old = installedService(home);
  if (!old || (old.root ?? formerRoots(home.state())[0] ?? home.root) === home.root) return;
  const service = describeService(home, old.manager, old.name);
  writeService(home, service);
  // launchd reads the files at the next login. Until then the old path leads to the new one.
  if (service.manager === 'systemd') await control(home, ['systemctl', '--user', 'daemon-reload']);
}

/** Without lingering, systemd stops a user's services at logout and starts none at boot. Returns what is left to do. */
export async function enableLingering(home: Home): Promise<string | undefined> {
  const user = String(process.getuid?.());
  const state = await control(home, ['loginctl', 'show-user', user, '--property=Linger', '--value']).catch(() => '');
  if (state === 'yes') return undefined;
  return control(home, ['loginctl', '--no-ask-password', 'enable-linger', user]).then(
    () => undefined,
    (error: Error) =>
      `It will stop when you log out, until you run \`sudo loginctl enable-linger ${user}\`. ${error.message}`,
  );
}

/** Returns what could not be stopped. The files go in any case. */
export async function uninstallService(home: Home, service: Service): Promise<string[]> {
  const failures: string[] = [];
  for (const command of service.disable)
    await control(home, command).catch((error: Error) => failures.push(error.message));
  for (const { path } of service.files) removeAll(path);
  removeAll(home.state('service.json'));
  return failures;
}

export async function installService(home: Home, service: Service): Promise<void> {
  const old = installedService(home);
  if (old) await uninstallService(home, old);
  writeService(home, service);
  try {
    for (const command of service.enable) await control(home, command);
  } catch (error) {
    const commands = service.enable.map((command) => `  ${command.map(shellQuote).join(' ')}`).join('\n');
    const files = service.files.map(({ path }) => `  ${path}`).join('\n');
    throw new Refusal(
      `The service is not running. ${(error as Error).message}`,
      `These files were written:\n${files}\nFrom a login session, start it with:\n${commands}`,
    );
  }
}
