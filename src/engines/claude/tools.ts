import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../kernel/api/engine.ts';
import { type Connection, hasWeb, linkSkills, type SandboxNeeds, wakeServers } from '../shared/owner-tools.ts';
import { steeringHooks } from '../shared/steering-hooks.ts';

/** With an explicit list, the CLI has no tool that schedules or backgrounds work, and loads ours up front. */
const UNRESTRICTED = ['Bash', 'Read', 'Glob', 'Grep'];
const EDITING = ['Edit', 'Write'];
const WEB = ['WebFetch', 'WebSearch'];

function serverEntry(connection: Connection): object {
  if ('url' in connection) return connection;
  const [command, ...args] = connection.command;
  return { command, args, env: connection.env };
}

/** A plugin is the one way to load skills while the user's and the desk's settings stay unloaded. */
function skillPlugin(scratch: string, skills: string[]): string {
  const plugin = join(scratch, 'plugin');
  mkdirSync(join(plugin, '.claude-plugin'), { recursive: true });
  writeFileSync(join(plugin, '.claude-plugin', 'plugin.json'), JSON.stringify({ name: 'owner' }));
  linkSkills(join(plugin, 'skills'), skills);
  return plugin;
}

/** The flags that give the CLI its tools, and what the sandbox has to allow for them. */
export function toolAccess(job: Job): { flags: string[] } & SandboxNeeds {
  const { settings } = job.home;
  const { servers: all, skills, ...needs } = wakeServers(job, true);

  const rules = [
    ...UNRESTRICTED,
    ...(hasWeb(job) ? WEB : []),
    ...(skills.length > 0 ? ['Skill'] : []),
    ...(job.withoutOwnerTools ? [] : settings['tools.allow']),
  ];
  const names = rules.map((rule) => rule.replace(/\(.*/s, '')).filter((name) => !name.startsWith('mcp__'));
  const edits = job.editable.map((folder) => `Edit(/${folder.replace(/[()[\]*?\\]/g, '\\$&')}/**)`);
  const allow = [...rules, 'Edit(./**)', ...edits, ...[...all.keys()].map((name) => `mcp__${name}`)];

  // In a file, because anyone on the machine can read a command line, and these may hold secrets.
  const mcpFile = join(job.scratch, 'mcp.json');
  // `alwaysLoad` asks for the tools up front. Claude Code's own interface can still send a first message before they are ready.
  const mcpServers = Object.fromEntries(
    [...all].map(([name, connection]) => [name, { ...serverEntry(connection), alwaysLoad: true }]),
  );
  writeFileSync(mcpFile, JSON.stringify({ mcpServers }), { mode: 0o600 });
  const hooks = job.conversation ? {} : steeringHooks(job.steering, ['PreToolUse', 'PostToolBatch']);
  return {
    flags: [
      ...['--mcp-config', mcpFile],
      // No hooks, CLAUDE.md, skills or MCP servers from the user's files, the desk or a workspace.
      ...['--strict-mcp-config', '--setting-sources', ''],
      ...(skills.length > 0 ? ['--plugin-dir', skillPlugin(job.scratch, skills)] : []),
      ...['--tools', [...new Set([...names, ...EDITING])].join(), '--permission-mode', 'dontAsk'],
      ...['--settings', JSON.stringify({ permissions: { allow, deny: settings['tools.deny'] }, hooks })],
    ],
    ...needs,
  };
}
