// The type of one server in the setting `tools.mcp`.
import { looksSecret } from '../../kernel/secrets/secret-values.ts';
import { isMapping, record } from '../../kernel/settings/record-types.ts';
import * as type from '../../kernel/settings/types.ts';

const texts: type.SettingType<Record<string, string>> = {
  expected: 'a mapping of names to text',
  read: (given) =>
    isMapping(given) && Object.values(given).every((value) => typeof value !== 'object')
      ? Object.fromEntries(Object.entries(given).map(([key, value]) => [key, String(value)]))
      : undefined,
};

/** Stands for a secret in a server's settings, with an optional default after `:-`. */
export const REFERENCE = /\$\{([a-z_]\w*)(?::-([^}]*))?\}/gi;

/** The shape that MCP clients share, so that a server's own instructions can be pasted in. */
export const mcpServer = record(
  {
    command: [type.command, []],
    args: [type.command, []],
    env: [texts, {}],
    url: [type.optional(type.word), null],
    headers: [texts, {}],
    type: [type.optional(type.choice('stdio', 'http', 'sse')), null],
  },
  ({ command, url, env, headers }) => {
    if (Boolean(command[0]) === Boolean(url)) return 'needs either a `command` or a `url`';
    if (url && !/^(https?:\/\/|\$\{)/.test(url)) return 'needs a `url` that starts with https:// or http://';
    const [plain] =
      Object.entries({ ...env, ...headers }).find(([key, text]) => !text.match(REFERENCE) && looksSecret(key, text)) ??
      [];
    return plain && `would put ${plain} into git: store it with \`selfsame secret set NAME\`, and write "\${NAME}"`;
  },
);
export type McpServer = type.ValueOf<typeof mcpServer>;
