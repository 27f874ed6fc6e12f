import { createInterface, type Interface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { oneLine } from '../../base/text/text.ts';
import type { Conversation } from '../../kernel/api/engine.ts';
import type { EngineEvent } from '../../kernel/records/events.ts';
import { stty } from '../../kernel/sandbox/terminal.ts';

/** Lines that come closer together than this were pasted, and are one message. */
const PASTE = 30;
/** Leaves the alternate screen, shows the cursor, and ends mouse, focus, paste and keyboard reports. */
const RESET =
  '\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\x1b[0m';

/**
 * The owner's terminal during `selfsame talk`. An engine with its own interface takes the terminal over, and this class
 * only restores it afterwards. For any other engine it is a simple prompt, which reads no input until `listen` is first
 * called.
 */
export class TalkTerminal implements Conversation {
  readonly #say: (line: string) => void;
  readonly #stop = new AbortController();
  readonly #modes = stty('-g');
  #reader: Interface | undefined;
  #lines: string[] = [];
  #hasLeft = false;
  #isListening = false;

  constructor(say: (line: string) => void) {
    this.#say = say;
  }

  /** Aborts at a Ctrl-C while the engine is at work. At the prompt, Ctrl-C only leaves. */
  get interrupted(): AbortSignal {
    return this.#stop.signal;
  }

  #open(): Interface {
    this.#say('Type to it. Ctrl-D or /exit leaves.');
    const reader = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
    reader.on('line', (line) => this.#lines.push(line));
    reader.on('SIGINT', () => (this.#isListening ? reader.close() : this.#stop.abort()));
    return reader.on('close', () => {
      this.#hasLeft = true;
    });
  }

  async listen(signal: AbortSignal): Promise<string | undefined> {
    this.#reader ??= this.#open();
    this.#isListening = true;
    try {
      for (;;) {
        if (!this.#hasLeft && this.#lines.length === 0) this.#reader.prompt();
        for (let seen = 0; seen === 0 || seen < this.#lines.length; await sleep(PASTE)) {
          seen = this.#lines.length;
          if (signal.aborted || (this.#hasLeft && seen === 0)) return undefined;
        }
        const words = this.#lines.splice(0).join('\n').trim();
        if (words !== '') return /^\/(exit|quit)$/.test(words) ? undefined : words;
      }
    } finally {
      this.#isListening = false;
    }
  }

  show(event: EngineEvent): void {
    if (event.type === 'said') this.#say(`\n${event.text.trim()}\n`);
    else if (event.type === 'did') this.#say(`  ${oneLine(`${event.tool}: ${event.detail}`, 160)}`);
    else if (event.type === 'note' || event.type === 'trouble') this.#say(`  (${oneLine(event.text, 300)})`);
  }

  /** Restores the terminal's modes, since an engine's interface that was killed leaves them as it had set them. */
  close(): void {
    this.#reader?.close();
    if (this.#modes) stty(this.#modes);
    process.stdout.write(`${RESET}\n`);
  }
}
