import { Refusal } from '../../base/text/refusal.ts';
import type { InstalledTool } from '../../engines/shared/declaration.ts';
import { REFERENCE } from '../../engines/shared/mcp-setting.ts';
import { changeSetting, proposeSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import { looksSecret } from '../../kernel/secrets/secret-values.ts';
import { namedVariables } from '../../kernel/secrets/variables.ts';
import { isMapping } from '../../kernel/settings/record-types.ts';

/** A query, a password or a long random part: the ways in which hosted servers put a key in their address. */
const KEY_IN_URL = /^\w+:\/\/([^/]*@|.*\?|.*\/(?=[\w=-]*\d)[\w=-]{24,}(\/|$))/;

/** What comes before a value: `--option=`, `NAME=` or `Header: `, and a scheme such as `Bearer `. */
const LEAD = /^((?:--?[\w-]+=)?(?:[\w-]+(?:=|: *(?!\/\/)))?(?:(?:Bearer|Basic|Token) +)?)(.*)$/is;
/** As in JSON or a connection string. */
const KEY_INSIDE = /(key|token|secret|passw|credential)\w*["']?\s*[:=]\s*["']?[^\s"']{8}/i;
/** Wider than the gate's idea of a secret, since a wrong guess here costs little and the owner never sees the values. */
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|PWD|CRED|AUTH|COOKIE|SESSION|(\b|_)PAT\b/i;
const NO_SECRET = /^(|true|false|none|\d{1,3}|postgres|password|changeme|(~?\/|https?:\/\/|--).*)$/i;
const RANDOM = /^(?=.*\d.*\d)(?=.*[a-z])(?=.*[a-z\d]{20})[\w+=.-]+$/i;

/** The server's settings with a reference in place of each secret, and those secrets by name. */
function withoutSecrets(home: Home, name: string, server: Record<string, unknown>) {
  const moved = new Map<string, string>();
  const scanner = home.secrets();
  const clean = (label: string, given: unknown, keyName = label) => {
    if (typeof given !== 'string' || given.match(REFERENCE)) return given;
    const [, lead = '', value = ''] = LEAD.exec(given) ?? [];
    const hasShape = [KEY_IN_URL, KEY_INSIDE, RANDOM].some((shape) => shape.test(value));
    const isNamed = SECRET_NAME.test(`${keyName} ${lead}`) && !NO_SECRET.test(value);
    if (!hasShape && !isNamed && !looksSecret(keyName + lead, value) && !scanner.describe(value)) return given;
    const variable = `MCP_${name}_${label}`.toUpperCase().replace(/\W/g, '_');
    moved.set(variable, value);
    return `${lead}\${${variable}}`;
  };
  const cleanEach = (texts: unknown) =>
    isMapping(texts) && Object.keys(texts).length > 0
      ? Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, clean(key, text)]))
      : undefined;
  const args = Array.isArray(server.args) ? server.args : [];
  const optionBefore = (index: number) => /^--?[\w-]+$/.exec(String(args[index - 1]))?.[0] ?? '';
  const entry = {
    command: server.command ? [server.command] : undefined,
    args: args.length > 0 ? args.map((arg, index) => clean(`ARG${index + 1}`, arg, optionBefore(index))) : undefined,
    env: cleanEach(server.env),
    url: clean('URL', server.url),
    headers: cleanEach(server.headers),
    type: server.type === 'sse' ? 'sse' : undefined,
  };
  return { entry: Object.fromEntries(Object.entries(entry).filter(([, value]) => value)), moved };
}

/** Adds a server or a skill to the settings. Returns the names of the secrets that it stored to keep them out of git. */
export async function adoptTool(home: Home, tool: InstalledTool): Promise<string[]> {
  const { name } = tool;
  if (tool.kind === 'skill') {
    const skills = [...home.settings['tools.skills'], tool.folder];
    await changeSetting(home, 'tools.skills', skills, `Add the skill ${name}`);
    return [];
  }
  const { entry, moved } = withoutSecrets(home, name, tool.server);
  const key = `tools.mcp.${name}`;
  proposeSetting(home, key, entry);
  const uses = namedVariables(home);
  const taken = [...moved.keys()].find((variable) => uses.has(variable));
  if (taken) throw new Refusal(`The secret ${taken} is in use already.`, 'Give the server another name.');
  for (const [variable, value] of moved) home.storeSecret(variable, value, []);
  await changeSetting(home, key, entry, `Add the MCP server ${name}`);
  return [...moved.keys()];
}
