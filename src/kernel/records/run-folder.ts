import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { appendJsonLine, lookAt, readJson, readJsonLines, removeAll, writeWhole } from '../../base/files/files.ts';
import type { LaunchIdentity, ProcessIdentity } from '../../base/system/processes.ts';
import { UNKNOWN_USAGE, type Usage } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import type { Ending, EngineEvent } from './events.ts';
import type { Survey } from './survey.ts';

export interface Progress {
  /** The process that is running this wake. */
  runner: ProcessIdentity | undefined;
  /** The engine may have run, and spent. */
  launched: boolean;
  trail?: LaunchIdentity;
  scratch?: string;
  /** Engine time, by a clock that neither jumps nor runs while the machine sleeps. */
  elapsedMs: number;
  usage: Usage;
  /** As the engine found them. */
  workspaces?: Survey;
  ending?: Ending;
}

export interface StoredRequest {
  operation: string;
  request: unknown;
}

/** A running wake's or errand's state outside the home: all that is needed to finish up if its runner dies. */
export class RunFolder {
  readonly root: string;

  /** The private temporary folder of its programs, and the files that they are given to read. */
  readonly temporary: string;
  readonly given: string;
  /** For an engine's own settings and records. Made by the first program that wants it. */
  readonly own: string;
  readonly progressFile: string;
  /** The same, but synced, and so written only when the launch, the cost or the ending is new. */
  readonly #syncedFile: string;

  constructor(home: Pick<Home, 'state'>, id: string, group: 'wakes' | `wakes-${number}` | 'errands') {
    this.root = home.state(group, id);
    this.temporary = join(this.root, 'tmp');
    this.given = join(this.root, 'given');
    this.own = join(this.root, 'own');
    this.progressFile = join(this.root, 'progress.json');
    this.#syncedFile = join(this.root, 'synced.json');
  }

  begin(runner: ProcessIdentity | undefined): Progress {
    for (const folder of [this.temporary, this.given]) mkdirSync(folder, { recursive: true });
    const progress = { runner, launched: false, elapsedMs: 0, usage: UNKNOWN_USAGE };
    this.save(progress);
    return progress;
  }

  save(progress: Progress): void {
    const gist = (each: Progress | undefined) => JSON.stringify([each?.usage, each?.ending]);
    if (progress.launched && gist(progress) !== gist(readJson(this.#syncedFile)))
      writeWhole(this.#syncedFile, JSON.stringify(progress), { durable: true });
    writeWhole(this.progressFile, JSON.stringify(progress));
  }

  /** For use while a process is running, when an exception would leave it unwatched. */
  trySave(progress: Progress): boolean {
    try {
      this.save(progress);
      return true;
    } catch {
      return false;
    }
  }

  /** Undefined for a wake that was started on another machine. */
  progress(): Progress | undefined {
    const latest = readJson<Progress>(this.progressFile);
    const synced = readJson<Progress>(this.#syncedFile);
    if (!latest || !synced) return latest ?? synced;
    // After a power cut the latest may be the older of the two.
    const elapsedMs = Math.max(latest.elapsedMs, synced.elapsedMs);
    return { ...synced, ...latest, launched: true, usage: synced.usage, ending: synced.ending, elapsedMs };
  }

  /** When the runner last saved, by the system's clock. */
  lastSavedAt(): number | undefined {
    return lookAt(this.progressFile)?.mtimeMs;
  }

  /** What its kind needs to know in order to land it. */
  assign(data: unknown): void {
    writeWhole(join(this.root, 'assignment.json'), JSON.stringify(data), { durable: true });
  }

  assignment<Data>(): Data | undefined {
    return readJson<Data>(join(this.root, 'assignment.json'));
  }

  store(request: StoredRequest): void {
    appendJsonLine(join(this.root, 'requests.jsonl'), request, true);
  }

  requests<Request>(operation: string): Request[] {
    const all = readJsonLines<StoredRequest>(join(this.root, 'requests.jsonl'));
    return all.filter((stored) => stored.operation === operation).map((stored) => stored.request as Request);
  }

  record(event: EngineEvent): void {
    // The next wake must hear of a command that may have published, even after a power cut.
    appendJsonLine(join(this.root, 'events.jsonl'), event, event.type === 'did' && event.acts);
  }

  events(): EngineEvent[] {
    return readJsonLines<EngineEvent>(join(this.root, 'events.jsonl'));
  }

  askToStop(): void {
    writeWhole(join(this.root, 'stop'), '');
  }

  get isAskedToStop(): boolean {
    return Boolean(lookAt(join(this.root, 'stop')));
  }

  remove(): void {
    const scratch = this.progress()?.scratch;
    if (scratch) removeAll(scratch);
    removeAll(this.root);
  }
}

/** The same run with nothing that its engine said, asked or gave as a reason. */
export function withoutContent(run: RunFolder, place: string): RunFolder {
  const progress = run.progress();
  const ending = progress?.ending && { ...progress.ending };
  if (ending?.reason && !['timeout', 'interrupted'].includes(ending.outcome))
    ending.reason = `The reason is in the ${place}'s transcript.`;
  return Object.assign(Object.create(run) as RunFolder, {
    progress: () => progress && { ...progress, ending },
    events: () => [],
    requests: () => [],
  });
}
