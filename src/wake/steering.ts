// What the runtime has to tell a wake while it runs. Claude Code and Codex fetch it with a hook between their steps, and
// the api engine before each request. Any other engine gets it with its next reply from a tool of ours.
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { packageRoot } from '../home/runtime.ts';
import { shellQuote } from '../home/text.ts';
import type { Handler } from './connection.ts';

/** The request that `bin/between-steps.cjs` makes. */
const BETWEEN_STEPS = 'between steps';

export class Steering {
  readonly #waiting: { text: string; onTaken(): void }[] = [];
  readonly #stopped: AbortSignal;
  #isFetched = false;
  #catchUp: (() => void) | undefined;

  constructor(stopped: AbortSignal) {
    this.#stopped = stopped;
  }

  tell(text: string, onTaken: () => void): void {
    this.#waiting.push({ text: `From selfsame, the runtime: ${text}`, onTaken });
  }

  #hand(): string[] {
    for (const { onTaken } of this.#waiting) onTaken();
    return this.#waiting.splice(0).map(({ text }) => text);
  }

  /** For an engine that puts them into its next request by itself. */
  take(): string[] {
    this.#isFetched = true;
    return this.#hand();
  }

  /**
   * A shell command for a CLI's hook. It holds the CLI until `catchUp` has read all that the CLI has written, and for good
   * if that stops the wake. With an `event`, it then hands the model what is waiting.
   */
  hook(socket: string, event: string | undefined, catchUp?: () => void): string {
    [this.#isFetched, this.#catchUp] = [true, catchUp];
    const words = [process.execPath, join(packageRoot, 'bin', 'between-steps.cjs'), socket, event ?? ''];
    return `NODE_OPTIONS= NODE_USE_ENV_PROXY= ${words.map(shellQuote).join(' ')}`;
  }

  /** Adds both ways to the handler of a wake's requests. */
  around(handle: Handler): Handler {
    return async (operation, input) => {
      if (operation !== BETWEEN_STEPS) {
        const reply = await handle(operation, input);
        if (this.#isFetched || this.#waiting.length === 0) return reply;
        return { ...reply, warnings: [...(reply.warnings ?? []), ...this.#hand()] };
      }
      await nextTurn();
      this.#catchUp?.();
      if (this.#stopped.aborted) await new Promise(() => {});
      return { data: null, text: input ? this.take().join('\n\n') : '' };
    };
  }
}
