import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { stateRoot } from '../home/keeper.ts';
import { acquire } from '../home/locks.ts';
import { SECOND } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import { type Runtime, selfCommand } from '../home/runtime.ts';
import { SETTINGS_FILE } from '../home/settings.ts';
import { hasBlock, markedBlock } from './additions.ts';
import { CLIENTS, type Client, type Part, type Placement, placements } from './clients.ts';
import { sharedContext } from './context.ts';
import { inFile, planAddition, type Reversal, readOwned, revert, writeOwned } from './owned-file.ts';

/** Kept for the user and not for the home, so that `disconnect` works when the home has gone. */
interface Connection {
  client: Client;
  home: string;
  /** The Node and the selfsame that the client was told to run. */
  command: readonly string[];
  files: Partial<Record<Part, Reversal>>;
}

function recordPath(runtime: Runtime, client: Client): string {
  return join(stateRoot(runtime), 'connections', `${client}.json`);
}

export function connectionsOf(home: Home): Connection[] {
  const all = CLIENTS.flatMap((client) => readJson<Connection>(recordPath(home.runtime, client)) ?? []);
  return all.filter((connection) => connection.home === home.root);
}

async function alone<T>(runtime: Runtime, client: Client, work: (record: string) => T): Promise<T> {
  const record = recordPath(runtime, client);
  mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
  const lock = await acquire(`${record}.lock`, 10 * SECOND);
  if (!lock) throw new Refusal('Another `connect` or `disconnect` is running.', undefined, 'busy');
  try {
    return work(record);
  } finally {
    lock.release();
  }
}

/** Last first, since an earlier file may have made a later one's folder. Without a record it goes by what it finds. */
function undo(runtime: Runtime, client: Client, record: string): string[] {
  const files = readJson<Connection>(record)?.files ?? {};
  const changed = placements(client, runtime, '', () => '')
    .reverse()
    .flatMap(({ part, path, addition }) => {
      const reversal = files[part] ?? { path };
      const hint = `Mend it, and run \`selfsame disconnect ${client}\` again.`;
      return inFile(reversal.path, hint, () => revert(reversal, addition)) ? reversal.path : [];
    });
  rmSync(record, { force: true });
  return changed.reverse();
}

/** Returns the files that it changed. */
export function disconnect(runtime: Runtime, client: Client): Promise<string[]> {
  return alone(runtime, client, (record) => undo(runtime, client, record));
}

/** All or nothing. Connecting again puts in the paths that hold now. */
export function connect(home: Home, client: Client): Promise<Placement[]> {
  const { runtime } = home;
  return alone(runtime, client, (record) => {
    const old = readJson<Connection>(record);
    if (old && old.home !== home.root && existsSync(join(old.home, SETTINGS_FILE)))
      throw new Refusal(`${client} is connected to ${old.home}.`, `Run \`selfsame disconnect ${client}\` first.`);
    if (old) undo(runtime, client, record);
    const placed = placements(client, runtime, home.root, () => sharedContext(home));
    const hint = 'It is not connected, and your files are as they were.';
    const plans = placed.map(({ part, path, addition }) => ({
      part,
      path,
      ...inFile(path, hint, () => planAddition(path, addition)),
    }));
    const files = Object.fromEntries(plans.map(({ part, reversal }) => [part, reversal]));
    const connection: Connection = { client, home: home.root, command: selfCommand, files };
    // First, so that a crash in between can be undone.
    writeWhole(record, JSON.stringify(connection), { mode: 0o600, durable: true });
    try {
      for (const { path, text } of plans) inFile(path, hint, () => writeOwned(path, text));
    } catch (error) {
      undo(runtime, client, record);
      throw error;
    }
    return placed;
  });
}

/** The instruction files that no longer say what the home does, with what they should say. */
export function outdated(home: Home): { client: Client; path: string; text: string }[] {
  let context: string | undefined;
  const block = markedBlock(() => {
    context ??= sharedContext(home);
    return context;
  });
  return connectionsOf(home).flatMap(({ client, files }) => {
    try {
      const path = files.instructions?.path ?? '';
      const current = readOwned(path);
      // One that the owner has taken out stays out.
      const text = hasBlock(current) ? block.add(current) : current;
      return text === current ? [] : { client, path, text };
    } catch {
      return [];
    }
  });
}

/** A file that cannot be written stays outdated, which `status` reports, and stops no commit. */
export function refresh(home: Home): void {
  for (const { path, text } of outdated(home)) {
    try {
      writeOwned(path, text);
    } catch {}
  }
}

/** Why a client may not be getting what `connect` promised. */
export function faultsOf(home: Home): string[] {
  return connectionsOf(home).flatMap(({ client, command, files }) => {
    const faults = placements(client, home.runtime, home.root, () => '').flatMap(({ part, path: wanted, addition }) => {
      const path = files[part]?.path ?? wanted;
      if (part === 'instructions' && dirname(path) === dirname(wanted) && path !== wanted)
        return `it now reads ${wanted}`;
      try {
        const text = readOwned(path);
        return addition.remove(text) === text ? `${path} has lost what was added to it` : [];
      } catch {
        return `${path} cannot be read`;
      }
    });
    const gone = command.filter((path) => !existsSync(path)).map((path) => `${path} is gone`);
    return [...gone, ...faults].map(
      (fault) => `The connection to ${client} is broken: ${fault}. Run \`selfsame connect ${client}\`.`,
    );
  });
}
