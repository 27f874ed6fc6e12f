// The command line's input and output: stdout, stderr, stdin and signals.
import { KB } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { decodeText } from '../../base/text/text.ts';
import type { Reply } from '../../kernel/api/operation.ts';

const STDIN_BYTES = 200 * KB;

/**
 * Replaces control characters. An agent's words must not move the cursor, retitle the window or write to the clipboard.
 */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** Where replies go. With `--json`, stdout holds one JSON value and everything else goes to stderr. */
export class Terminal {
  json = false;
  readonly #warned = new Set<string>();

  constructor() {
    // A reader that has gone, such as `head` or a closed window, must not end a wake.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  readonly say = (line: string): void => {
    (this.json ? process.stderr : process.stdout).write(`${printable(line)}\n`);
  };

  /** Shows progress on stderr. At a terminal each line takes the place of the last, and an empty one clears it. */
  readonly progress = (line: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${printable(line)}`);
    else if (line) process.stderr.write(`${printable(line)}\n`);
  };

  reply({ data, text, warnings = [], failed }: Reply): number {
    if (this.json || text) process.stdout.write(`${this.json ? JSON.stringify(data) : printable(text)}\n`);
    for (const warning of warnings.filter((each) => !this.#warned.has(each))) {
      this.#warned.add(warning);
      process.stderr.write(`warning: ${printable(warning)}\n`);
    }
    return failed ? 1 : 0;
  }

  failAsJson(message: string, hint?: string): void {
    if (this.json) process.stdout.write(`${JSON.stringify({ error: message, hint: hint ?? null })}\n`);
  }

  fail(error: unknown): number {
    const { message, hint, kind } = error instanceof Refusal ? error : new Refusal(explain(error));
    this.failAsJson(message, hint);
    process.stderr.write(printable(`error: ${message}\n${hint ? `${hint}\n` : ''}`));
    return kind === 'usage' ? 2 : 1;
  }
}

async function stdinBytes(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > STDIN_BYTES) throw new Refusal(`The text on stdin is over the limit of ${STDIN_BYTES / KB} KB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The text on stdin. Undefined at a terminal, where waiting for input would look like a hang. */
export async function readStdin(): Promise<string | undefined> {
  return process.stdin.isTTY ? undefined : decodeText(await stdinBytes());
}

/** Lines end at a line feed and nowhere else, which is more than `readline` promises. */
export async function* stdinLines(): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of process.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop()?.slice(0, STDIN_BYTES) ?? '';
    yield* lines;
  }
  if (rest) yield rest;
}

export async function readSecret(question: string): Promise<string> {
  if (process.stdin.isTTY) {
    const { isCancel, password } = await import('@clack/prompts');
    const typed = await password({ message: question, output: process.stderr });
    if (isCancel(typed)) throw new Refusal('Cancelled. Nothing was written.');
    return (typed as string | undefined) ?? '';
  }
  return decodeText(await stdinBytes());
}

/** The first signal asks for an orderly stop. A second Ctrl-C ends the process, and the next start recovers. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let lastInterrupt: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  process.on('SIGINT', () => {
    // npm passes on the Ctrl-C that this process has had from the terminal already.
    if (lastInterrupt !== undefined && performance.now() - lastInterrupt > 300) process.exit(130);
    lastInterrupt = performance.now();
  });
  return controller.signal;
}
