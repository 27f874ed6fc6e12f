import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Home } from '../home/home.ts';
import { explain, Refusal } from '../home/refusal.ts';
import type { Settings } from '../home/setting-table.ts';
import { oneLine } from '../home/text.ts';
import { listVaults } from '../home/vaults.ts';
import { bubblewrapPrefix, findBubblewrap, LANDLOCK, trialArguments } from './bubblewrap.ts';
import type { Policy } from './policy.ts';

export interface SandboxStatus {
  mode: Settings['sandbox.mode'];
  active: boolean;
  /** What is in force or, if nothing is, why not and what would mend it. */
  detail: string;
  tool?: 'bubblewrap' | 'seatbelt';
  /** The kernel's version of Landlock, or 0. */
  landlock?: number;
  /** What it cannot stop on this machine. */
  gap?: string;
}

type Found = Omit<SandboxStatus, 'mode'>;

export function noSandbox(detail: string): SandboxStatus {
  return { mode: 'off', active: false, detail };
}

function attempt(program: string, args: string[]): Promise<{ stdout: string }> {
  return promisify(execFile)(program, args, { env: {}, timeout: 10_000 });
}

function causeOf(error: unknown): string {
  return oneLine((error as { stderr?: string }).stderr || explain(error), 200);
}

async function probeBubblewrap(home: Home): Promise<Found> {
  const program = findBubblewrap(home);
  if (!program) return noSandbox('bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)');
  try {
    const landlock = Number((await attempt(program, trialArguments(home))).stdout) || 0;
    const isSealed = landlock >= LANDLOCK.abstract || home.settings['sandbox.network'] !== 'open';
    const gap =
      "abstract sockets, such as X11's, stay reachable; closing them needs Linux 6.12 with Landlock and perl, or a list of hosts in sandbox.network";
    return { active: true, detail: 'bubblewrap', tool: 'bubblewrap', landlock, ...(isSealed ? {} : { gap }) };
  } catch (error) {
    const remedy = 'it needs user namespaces, which a container or, on Ubuntu, AppArmor may forbid';
    return noSandbox(`bubblewrap does not work here; ${remedy} (${causeOf(error)})`);
  }
}

async function probeSeatbelt(): Promise<Found> {
  try {
    const policy: Policy = {
      places: [],
      credentials: [],
      temporary: '/private/tmp',
      needed: [],
      sockets: [],
      network: 'open',
    };
    const [program = '', ...args] = await (await import('./seatbelt.ts')).seatbeltPrefix(policy);
    await attempt(program, [...args, '/bin/sh', '-c', ':']);
    return { active: true, detail: 'Seatbelt, which is untested', tool: 'seatbelt' };
  } catch (error) {
    return noSandbox(`Seatbelt does not work here (${causeOf(error)})`);
  }
}

/** Tries it for real: a sandbox can be installed and still be forbidden, as in many containers. */
export async function probeSandbox(home: Home): Promise<SandboxStatus> {
  const mode = home.settings['sandbox.mode'];
  if (mode === 'off') return noSandbox('sandbox.mode is off');
  if (process.platform === 'linux') return { ...(await probeBubblewrap(home)), mode };
  return { ...(process.platform === 'darwin' ? await probeSeatbelt() : noSandbox('it needs Linux or macOS')), mode };
}

export async function requireSandbox(home: Home): Promise<SandboxStatus> {
  const sandbox = await probeSandbox(home);
  if (!sandbox.active && listVaults(home).length > 0)
    throw new Refusal(
      `This home has a vault, which only the sandbox keeps from other wakes, but ${sandbox.detail}.`,
      'Turn the sandbox on, or remove the vault with `selfsame vault nuke`.',
    );
  if (sandbox.active || sandbox.mode !== 'required') return sandbox;
  throw new Refusal(`sandbox.mode is required, but ${sandbox.detail}.`);
}

export async function sandboxPrefix(home: Home, sandbox: SandboxStatus, policy: Policy): Promise<string[]> {
  if (sandbox.tool === 'seatbelt') return (await import('./seatbelt.ts')).seatbeltPrefix(policy);
  return bubblewrapPrefix(home, policy, sandbox.landlock ?? 0);
}
