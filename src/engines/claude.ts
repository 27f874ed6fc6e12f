import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { SECOND } from '../home/quantity.ts';
import { classify, LOG_IN } from './claude-failure.ts';
import { describeBilling, loginAccess, loginIdentity, missingKey } from './claude-login.ts';
import { ClaudeStream } from './claude-stream.ts';
import { toolAccess } from './claude-tools.ts';
import { type Engine, type Job, missingProgram, type Program, resolveCommand, type Workshop } from './engine.ts';

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Its default of ten retries takes three minutes, even for a wrong key. The runtime retries with its own back-off.
  CLAUDE_CODE_MAX_RETRIES: '2',
};

/** How long it may linger after its result. */
const LINGER = 2 * SECOND;

function configured(home: Home): string[] {
  const command = home.settings['engine.command'];
  return command.length > 0 ? command : ['claude'];
}

function invocation(workshop: Workshop, args: string[]): Omit<Program, 'input' | 'onLine'> {
  const { home } = workshop;
  const login = loginAccess(workshop);
  return {
    ...login,
    command: [...(resolveCommand(home, configured(home)) ?? []), ...args],
    env: { ...QUIET, ...login.env },
  };
}

function wakeInvocation(job: Job): ReturnType<typeof invocation> {
  const briefingFile = join(job.scratch, 'briefing.md');
  writeFileSync(briefingFile, job.briefing.stable);
  const tools = toolAccess(job);
  const program = invocation(job, [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages', '--no-session-persistence'],
    ...['--model', job.home.settings['engine.model']],
    // In the system prompt, the kernel and the directives survive a compaction in mid-run.
    ...['--append-system-prompt-file', briefingFile],
    ...tools.flags,
    ...['--max-budget-usd', String(Number(job.maxUsd.toFixed(6)))],
  ]);
  const { read = [], hosts = [] } = program;
  return { ...program, read: [...read, ...tools.read], hosts: [...hosts, ...tools.hosts], mentions: tools.mentions };
}

async function ask(workshop: Workshop, ...args: string[]): Promise<{ text: string; failure: string | undefined }> {
  let text = '';
  const onLine = (line: string) => {
    text = `${text}${line}\n`.slice(0, 10_000);
  };
  const exit = await workshop.run({ ...invocation(workshop, args), input: '', onLine });
  return { text: text.trim(), failure: exit.code === 0 ? undefined : exit.description };
}

export const claudeEngine: Engine = {
  metering: 'live',

  describe: (home) => ({ model: home.settings['engine.model'], billing: describeBilling(home) }),

  obstacle(home) {
    const command = configured(home);
    if (resolveCommand(home, command)) return undefined;
    const remedy =
      'Install Claude Code (npm install -g @anthropic-ai/claude-code), or give its path in engine.command.';
    return `${missingProgram(command[0] ?? '')} ${remedy}`;
  },

  async trial(workshop) {
    const version = await ask(workshop, '--version');
    if (version.failure) return [{ name: 'engine', fault: `Claude Code ${version.failure}`, isReach: true }];
    const started = { name: 'engine', found: `${version.text} starts` };
    const missing = missingKey(workshop.home);
    if (missing) return [started, { name: 'login', fault: missing }];
    const { text, failure } = await ask(workshop, 'auth', 'status');
    const { loggedIn } = (parseJson(text) ?? {}) as { loggedIn?: unknown };
    if (loggedIn === true)
      return [started, { name: 'login', found: `${describeBilling(workshop.home)}; no model was called` }];
    const cause =
      loggedIn === false ? 'is not logged in' : `did not say whether it is logged in (it ${failure ?? 'gave no JSON'})`;
    return [started, { name: 'login', fault: `Claude Code ${cause}. ${LOG_IN}` }];
  },

  async run(job) {
    const { home } = job;
    const missing = missingKey(home);
    if (missing) return { outcome: 'needs-login', reason: missing };
    const stream = new ClaudeStream(job.emit);
    const dismiss = new AbortController();
    let lingering: NodeJS.Timeout | undefined;
    const login = loginIdentity(home);

    const exit = await job.run({
      ...wakeInvocation(job),
      input: job.briefing.changing,
      dismiss: dismiss.signal,
      onLine(line, whole) {
        if (whole) stream.read(line);
        if (stream.result !== undefined) lingering ??= setTimeout(() => dismiss.abort(), LINGER);
      },
    });
    clearTimeout(lingering);

    if (stream.result === null) return { outcome: 'done' };
    if (!stream.result) return { outcome: 'failed', reason: `Claude Code gave no result and ${exit.description}` };
    const ending = classify(stream.result, home.now(), home.settings.timezone);
    // The sandbox goes on seeing the file that was there when it started.
    const isStale =
      ending.outcome === 'needs-login' && job.sandbox && ![undefined, login].includes(loginIdentity(home));
    return isStale ? { outcome: 'failed', reason: 'Another session renewed the login during this wake.' } : ending;
  },
};
