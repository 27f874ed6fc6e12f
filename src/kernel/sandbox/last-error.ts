/** How Node, Bun, Deno, Python, Java, Ruby, Go, Rust and PHP begin to tell of an error that ends the program. */
const HEADLINE =
  /^([\w.$]*(Error|Exception)\b|Caused by: |error: |fatal error: |panic: |thread '.* panicked at |(PHP )?Fatal error: )|\([\w:]*(Error|Exception)\)$/;
/** What they print after it: frames, which are mostly indented, and closing remarks. */
const TRACE =
  /^(\s|[}\]]$|#\d+ |(Node\.js|Bun) v\d|exit status \d|goroutine \d|[\w./*()]+\(.*\)$|[Ss]tack (back)?trace:|note: .*RUST_BACKTRACE|\(Use `node |npm \S+ A complete log)/;
const LONGEST = 8000;

/**
 * Finds, in what a program writes to stderr, the line that says why it ended. That is the last one, unless a trace
 * follows.
 */
export class LastError {
  #headline = '';
  #plain = '';
  #last = '';

  read(whole: string): void {
    const line = whole.slice(0, LONGEST).trimEnd();
    if (line === '') return;
    // Rust has the message on a line of its own.
    if (this.#last === this.#headline && / panicked at \S+:$/.test(this.#last)) this.#headline += ` ${line}`;
    else if (HEADLINE.test(line)) this.#headline = line;
    if (line === this.#headline || !TRACE.test(line)) this.#plain = line;
    this.#last = line;
  }

  get text(): string {
    return this.#last === this.#plain ? this.#last : this.#headline || this.#plain || this.#last.trim();
  }
}
