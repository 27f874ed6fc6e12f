import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../home/home.ts';
import { PRIVATE_FOLDERS } from '../records/private-folders.ts';
import type { SandboxStatus } from '../records/sandbox-status.ts';
import { bubblewrapPrefix, findBubblewrap, LANDLOCK, trialArguments } from './bubblewrap.ts';
import { cureFor, thisSystem } from './cure.ts';
import type { Policy } from './policy.ts';

type Found = Omit<SandboxStatus, 'mode'>;

export function noSandbox(detail: string): SandboxStatus {
  return { mode: 'off', active: false, detail };
}

/**
 * What each trial start of a sandbox printed. A sandbox that breaks later starts no program, so a success need not be
 * repeated.
 */
const trials = new Map<string, Promise<{ stdout: string }>>();

function attempt(program: string, args: string[]): Promise<{ stdout: string }> {
  const key = [program, ...args].join('\0');
  const trial = trials.get(key) ?? promisify(execFile)(program, args, { env: {}, timeout: 10_000 });
  trials.set(key, trial);
  trial.catch(() => trials.delete(key));
  return trial;
}

function causeOf(error: unknown): string {
  return oneLine((error as { stderr?: string }).stderr || explain(error), 200);
}

async function probeBubblewrap(home: Home): Promise<Found> {
  const program = findBubblewrap(home);
  if (!program) return { ...noSandbox('bubblewrap is not installed'), cure: cureFor(thisSystem(), false) };
  try {
    const landlock = Number((await attempt(program, trialArguments(home))).stdout) || 0;
    const isSealed = landlock >= LANDLOCK.abstract || home.settings['sandbox.network'] !== 'unrestricted';
    const gap =
      "abstract sockets, such as X11's, stay reachable; closing them needs Linux 6.12 with Landlock and perl, or a sandbox.network other than unrestricted";
    return { active: true, detail: 'bubblewrap', tool: 'bubblewrap', landlock, ...(isSealed ? {} : { gap }) };
  } catch (error) {
    return { ...noSandbox(`bubblewrap does not work here (${causeOf(error)})`), cure: cureFor(thisSystem(), true) };
  }
}

async function probeSeatbelt(): Promise<Found> {
  try {
    const policy: Policy = {
      places: [],
      credentials: [],
      temporary: '/private/tmp',
      sockets: [],
      network: 'none',
    };
    const [program = '', ...args] = (await import('./seatbelt.ts')).seatbeltPrefix(policy);
    await attempt(program, [...args, '/bin/sh', '-c', ':']);
    return { active: true, detail: 'Seatbelt, which is untested', tool: 'seatbelt' };
  } catch (error) {
    return noSandbox(`Seatbelt does not work here (${causeOf(error)})`);
  }
}

/**
 * Starts an empty sandbox to see whether there is one: a sandbox can be installed and still be forbidden, as in many
 * containers.
 */
export async function probeSandbox(home: Home): Promise<SandboxStatus> {
  const mode = home.settings['sandbox.mode'];
  if (mode === 'off') return noSandbox('sandbox.mode is off');
  if (process.platform === 'linux') return { ...(await probeBubblewrap(home)), mode };
  return { ...(process.platform === 'darwin' ? await probeSeatbelt() : noSandbox('it needs Linux or macOS')), mode };
}

/** Whether a program has to go without the sandbox, although the owner has not said that it may. */
export function isMissing({ active, mode }: SandboxStatus): boolean {
  return !active && mode !== 'off';
}

const GO_WITHOUT =
  'Where a wake may do whatever you can, as on a machine or in a container of its own: `selfsame config set sandbox.mode off`.';

/** Refuses unless this sandbox will do. An engine that runs inside selfsame starts no program, and needs none. */
export function requireEnough(home: Home, sandbox: SandboxStatus, isInProcess = false): SandboxStatus {
  const { active, mode, detail, cure } = sandbox;
  const guarded = !active && PRIVATE_FOLDERS.values(home).find((provider) => provider.list(home).length > 0);
  if (guarded)
    throw new Refusal(
      `This home has a ${guarded.noun}, which only the sandbox keeps from other wakes, but ${detail}.`,
      `${cure ?? 'Turn the sandbox on.'} Or remove the ${guarded.noun} with \`${guarded.removal}\`.`,
    );
  if (!isMissing(sandbox) || (isInProcess && mode === 'auto')) return sandbox;
  throw new Refusal(`Nothing runs without the sandbox, and ${detail}.`, [cure, GO_WITHOUT].filter(Boolean).join(' '));
}

export async function requireSandbox(home: Home, isInProcess = false): Promise<SandboxStatus> {
  return requireEnough(home, await probeSandbox(home), isInProcess);
}

export async function sandboxPrefix(home: Home, sandbox: SandboxStatus, policy: Policy): Promise<string[]> {
  if (sandbox.tool === 'seatbelt') return (await import('./seatbelt.ts')).seatbeltPrefix(policy);
  return bubblewrapPrefix(home, policy, sandbox.landlock ?? 0);
}
