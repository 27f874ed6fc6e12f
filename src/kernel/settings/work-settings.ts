import { isAbsolute, normalize } from 'node:path';
import { looksSecret } from '../secrets/secret-values.ts';
import { isMapping, name, record } from './record-types.ts';
import * as type from './types.ts';

const { listOf, optional, scalar } = type;

/** What git would take for an option or a remote helper is not a place to clone from. */
export const origin = scalar('a git URL or a full path', (text) =>
  isAbsolute(text) || /^((https?|ssh|git|file):\/\/|[\w][\w.@-]*:(?!:))\S+$/.test(text) ? text : undefined,
);

/** A password in it would be committed with the settings. */
export const remote = scalar("a git URL without a password in it, a full path, or a remote's name", (text) => {
  if (/^[a-z]+:\/\/[^/@]*:[^/@]*@/.test(text)) return undefined;
  return text.startsWith('~/') ? text : (origin.read(text) ?? name.read(text));
});

const subfolder = scalar('a path inside the workspace or the home, such as dist', (text) =>
  text && !isAbsolute(text) && !normalize(text).split('/').includes('..') ? text : undefined,
);

const pattern = scalar('a regular expression, such as "staging|production"', (text) => {
  try {
    return new RegExp(text, 's').source && text;
  } catch {
    return undefined;
  }
});

export const action = record(
  {
    command: [type.command, []],
    description: [optional(type.word), null],
    secrets: [listOf(type.variable), []],
    approve: [type.flag, false],
    args: [optional(pattern), null],
    workspace: [optional(name), null],
    folder: [optional(subfolder), null],
    usd: [type.dollars, 0],
    daily: [type.count, 10],
    timeout: [type.duration, '5m'],
    sandbox: [type.flag, true],
    read: [listOf(type.folder), []],
    write: [listOf(type.folder), []],
  },
  ({ command }) => (command[0] ? undefined : 'needs a `command`, such as [/usr/local/bin/deploy, --prod]'),
);
export type Action = type.ValueOf<typeof action>;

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
    url: [optional(type.word), null],
    headers: [texts, {}],
    type: [optional(type.choice('stdio', 'http', 'sse')), null],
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
