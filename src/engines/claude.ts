import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../home/home.ts';
import { userHome } from '../home/keeper.ts';
import { SECOND } from '../home/quantity.ts';
import { classify } from './claude-failure.ts';
import { ClaudeStream, MCP_SERVER } from './claude-stream.ts';
import { type Engine, type Job, missingProgram, resolveCommand } from './engine.ts';

/** With an explicit list, the CLI has no tool that schedules or backgrounds work, and loads ours up front. */
const TOOLS = 'Bash,Read,Edit,Write,Glob,Grep';
const ALLOWED = `Bash,Read,Glob,Grep,Edit(./**),mcp__${MCP_SERVER}`;

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Its default of ten retries takes three minutes, even for a wrong key. The runtime retries with its own back-off.
  CLAUDE_CODE_MAX_RETRIES: '2',
};

const METERED_BY = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX'];

/** How long it may linger after its result. */
const LINGER = 2 * SECOND;

function configured(home: Home): string[] {
  const command = home.settings['engine.command'];
  return command.length > 0 ? command : ['claude'];
}

/** The CLI keeps its login here and must be able to refresh it. The runtime never opens these. */
function loginPlaces(home: Home): string[] {
  const folder = home.runtime.env.CLAUDE_CONFIG_DIR || join(userHome(home.runtime), '.claude');
  mkdirSync(folder, { recursive: true });
  return [folder, join(userHome(home.runtime), '.claude.json')];
}

function flags(job: Job, briefingFile: string): string[] {
  const [command, ...args] = job.mcp.command;
  return [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages', '--no-session-persistence'],
    ...['--model', job.home.settings['engine.model']],
    // In the system prompt, the kernel and the directives survive a compaction in mid-run.
    ...['--append-system-prompt-file', briefingFile],
    ...['--mcp-config', JSON.stringify({ mcpServers: { [MCP_SERVER]: { command, args, env: job.mcp.env } } })],
    // No hooks, CLAUDE.md or MCP servers from the user's files or from the desk.
    ...['--strict-mcp-config', '--setting-sources', ''],
    ...['--tools', TOOLS, '--permission-mode', 'dontAsk', '--allowedTools', ALLOWED],
    ...['--max-budget-usd', String(Number(job.maxUsd.toFixed(6)))],
  ];
}

export const claudeEngine: Engine = {
  metering: 'live',

  describe(home) {
    const key = METERED_BY.find((name) => home.settings['engine.env'].includes(name));
    return {
      model: home.settings['engine.model'],
      billing: key ? `API (${key})` : "subscription (Claude Code's own login)",
    };
  },

  obstacle(home) {
    const command = configured(home);
    if (resolveCommand(home, command)) return undefined;
    const remedy =
      'Install Claude Code (npm install -g @anthropic-ai/claude-code), or give its path in engine.command.';
    return `${missingProgram(command[0] ?? '')} ${remedy}`;
  },

  async run(job) {
    const { home } = job;
    const briefingFile = join(job.scratch, 'briefing.md');
    writeFileSync(briefingFile, job.briefing.stable);
    const stream = new ClaudeStream(job.emit);
    const dismiss = new AbortController();
    let lingering: NodeJS.Timeout | undefined;
    const configDir = home.runtime.env.CLAUDE_CONFIG_DIR;

    const exit = await job.run({
      command: [...(resolveCommand(home, configured(home)) ?? []), ...flags(job, briefingFile)],
      input: job.briefing.changing,
      env: { ...QUIET, ...(configDir && { CLAUDE_CONFIG_DIR: configDir }) },
      writes: loginPlaces(home),
      dismiss: dismiss.signal,
      onLine(line, whole) {
        if (whole) stream.read(line);
        if (stream.result !== undefined) lingering ??= setTimeout(() => dismiss.abort(), LINGER);
      },
    });
    clearTimeout(lingering);

    if (stream.result === null) return { outcome: 'done' };
    if (stream.result) return classify(stream.result, home.now(), home.settings.timezone);
    return { outcome: 'failed', reason: `Claude Code gave no result and ${exit.description}` };
  },
};
