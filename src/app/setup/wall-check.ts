import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { findProgram, isWritable } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { userHome } from '../../kernel/home/state-folder.ts';
import type { SandboxStatus } from '../../kernel/records/sandbox-status.ts';
import { isInAny, realPaths } from '../../kernel/sandbox/places.ts';
import { grantedPaths } from '../../kernel/sandbox/policy.ts';
import { type CommandSandbox, describeResult, withSandbox } from '../../kernel/sandbox/sandboxed-command.ts';
import { OPEN } from '../../kernel/settings/network-setting.ts';
import { wakeSandboxSpec } from '../../kernel/wake/sandbox-specs.ts';
import { advise, type Check, failure } from './checks.ts';
import { intrude } from './intruder.ts';
import { type Decoys, tryIsolation } from './wall-trial.ts';

/** Decoy files in the real folders, except in those that the owner has opened. */
function decoysOf(home: Home, sockets: string): Decoys {
  const { settings } = home;
  const name = `.selfsame-trial-${randomBytes(6).toString('hex')}`;
  const [user = ''] = realPaths([userHome(home.runtime)]);
  const isClosed = (...opened: string[]) => isWritable(user) && !isInAny(user, grantedPaths(home, opened));
  return {
    write: {
      'write the home': join(home.repository.gitDir, name),
      "write selfsame's state": home.state(name),
      ...(isClosed(...settings['sandbox.write']) && { 'write your files': join(user, name) }),
    },
    read: {
      "read selfsame's state": home.state(`${name}.txt`),
      ...(isClosed(...settings['sandbox.read'], ...settings['sandbox.write']) && {
        'read your files': join(user, `${name}.txt`),
      }),
    },
    socket: join(sockets, name),
    port: settings['sandbox.network'] !== 'unrestricted',
  };
}

async function checkIsolation(home: Home, { run, launcher }: CommandSandbox): Promise<Check> {
  const job: Parameters<typeof intrude>[0] = {
    async run({ command, onLine }) {
      const result = await run({ command, timeout: MINUTE, onLine: (_stream, line) => onLine(line) });
      return { description: `ended with ${describeResult(result)}` };
    },
  };
  try {
    const results = await tryIsolation(decoysOf(home, dirname(dirname(launcher.socket))), (targets) =>
      intrude(job, targets),
    );
    const breaches = [...results.keys()].filter((what) => results.get(what));
    return breaches.length > 0
      ? failure('walls', `a program in the sandbox could ${breaches.join(', ')}. Pause the agent, and report this.`)
      : advise('walls', true, `a program in the sandbox could not ${[...results.keys()].join(', ')}`);
  } catch (error) {
    return failure('walls', `they could not be tried. ${explain(error)}`);
  }
}

/** Models write most of their files with a heredoc, and each shell has its own idea of where its temporary file goes. */
async function checkHeredocs(home: Home, { run }: CommandSandbox): Promise<Check[]> {
  const shells = realPaths(
    ['/bin/sh', 'bash', 'zsh'].flatMap((name) => findProgram(name, home.runtime.env.PATH) ?? []),
  );
  const heredoc = 'read -r word <<END\nwritten\nEND\ntest "$word" = written';
  const command = ['/bin/sh', '-c', 'for shell; do "$shell" -c "$0" || { echo "in $shell"; exit 1; }; done', heredoc];
  const result = await run({ command: [...command, ...shells], timeout: MINUTE });
  return result.passed ? [] : [failure('walls', `a heredoc fails in the sandbox, with ${describeResult(result)}`)];
}

/** Tries on this machine whether a program with a wake's access can get at what the sandbox protects. */
export function checkSandboxIsolation(home: Home, sandbox: SandboxStatus): Promise<Check[]> {
  const spec = wakeSandboxSpec(home);
  // A list may name every port of this machine.
  const network = Array.isArray(spec.network) ? spec.network.filter((entry) => entry === OPEN) : spec.network;
  return withSandbox(home, sandbox, { ...spec, network }, async (trial) => [
    await checkIsolation(home, trial),
    ...(await checkHeredocs(home, trial)),
  ]);
}
