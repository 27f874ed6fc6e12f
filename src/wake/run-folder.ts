import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UNKNOWN_USAGE, type Usage } from '../budget/ledger.ts';
import type { Ending, EngineEvent } from '../engines/engine.ts';
import { appendJsonLine, lookAt, readJson, readJsonLines, removeAll, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import type { ProcessIdentity, Trail } from '../sandbox/processes.ts';

export interface Progress {
  /** The process that is running this wake. */
  runner: ProcessIdentity | undefined;
  launched: boolean;
  trail?: Trail;
  scratch?: string;
  /** Engine time, by a clock that neither jumps nor runs while the machine sleeps. */
  elapsedMs: number;
  usage: Usage;
  ending?: Ending;
}

export interface StoredRequest {
  operation: string;
  request: unknown;
}

/** A running wake's state outside the home: all that is needed to land it if its runner dies. */
export class RunFolder {
  readonly root: string;

  constructor(home: Home, id: string) {
    this.root = home.state('wakes', id);
  }

  begin(runner: ProcessIdentity | undefined): Progress {
    mkdirSync(join(this.root, 'tmp'), { recursive: true });
    const progress = { runner, launched: false, elapsedMs: 0, usage: UNKNOWN_USAGE };
    this.save(progress);
    return progress;
  }

  save(progress: Progress): void {
    writeWhole(join(this.root, 'progress.json'), JSON.stringify(progress));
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
    return readJson<Progress>(join(this.root, 'progress.json'));
  }

  /** When the runner last saved, by the system's clock. */
  lastSign(): number | undefined {
    return lookAt(join(this.root, 'progress.json'))?.mtimeMs;
  }

  store(request: StoredRequest): void {
    appendJsonLine(join(this.root, 'requests.jsonl'), request, true);
  }

  requests<Request>(operation: string): Request[] {
    const all = readJsonLines<StoredRequest>(join(this.root, 'requests.jsonl'));
    return all.filter((stored) => stored.operation === operation).map((stored) => stored.request as Request);
  }

  record(event: EngineEvent): void {
    appendJsonLine(join(this.root, 'events.jsonl'), event);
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
