import { basename, delimiter, isAbsolute, join } from 'node:path';
import { readBytes, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { selfCommand } from '../home/runtime.ts';
import { shellQuote } from '../home/text.ts';

/** How this machine reaches the network. */
export const NETWORK_VARIABLES = /^((HTTPS?|NO)_PROXY|(https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;
/** With those, all that a child inherits. An API key in the owner's shell is not among them. */
const PERSONAL = /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|LC_\w+)$/;

export const GITHUB_TOKENS = ['GH_TOKEN', 'GITHUB_TOKEN'];

/**
 * Git's lowest layer of settings. A wake has neither the owner's git settings nor their SSH keys, so it needs a name,
 * and a way to use a token.
 */
function gitDefaults(home: Home): string {
  const helper = String.raw`!f() { t=$GH_TOKEN; test \"$t\" || t=$GITHUB_TOKEN; test \"$1\" = get -a -n \"$t\" || exit 0; echo username=x-access-token; echo password=$t; }; f`;
  const name = basename(home.root).replace(/[^\p{L}\p{N} ._-]/gu, '');
  const hasToken = GITHUB_TOKENS.some((token) => home.passedTo('work').includes(token));
  return ownFile(home, 'gitconfig', 0o644, [
    `[user]\nname = "${name} (selfsame)"\nemail = selfsame@localhost`,
    '[include]\npath = /etc/gitconfig',
    `[credential "https://github.com"]\nhelper = "${helper}"`,
    ...(hasToken
      ? ['[url "https://github.com/"]\ninsteadOf = git@github.com:\ninsteadOf = ssh://git@github.com/']
      : []),
  ]);
}

/** A file in the folder that every child can read and none can write. */
function ownFile(home: Home, name: string, mode: number, lines: string[]): string {
  const [path, text] = [home.state('bin', name), `${lines.join('\n')}\n`];
  if (readBytes(path)?.toString() !== text) writeWhole(path, text, { mode });
  return path;
}

/** What every child gets, with `selfsame` at the front of its PATH. */
export function baseEnvironment(home: Home): Record<string, string> {
  const { env } = home.runtime;
  ownFile(home, 'selfsame', 0o755, ['#!/bin/sh', `exec ${selfCommand.map(shellQuote).join(' ')} "$@"`]);
  const inherited = Object.entries(env).filter(([name]) => PERSONAL.test(name) || NETWORK_VARIABLES.test(name));
  return {
    ...(Object.fromEntries(inherited) as Record<string, string>),
    PATH: [home.state('bin'), ...(env.PATH ?? '').split(delimiter).filter(isAbsolute)].join(delimiter),
    TZ: home.settings.timezone,
    GIT_CEILING_DIRECTORIES: home.state(),
    GIT_CONFIG_SYSTEM: gitDefaults(home),
    GIT_TERMINAL_PROMPT: '0',
  };
}

export function showsNpmrc({ settings }: Home): boolean {
  return settings['sandbox.read'].some((path) => path.endsWith('/.npmrc'));
}

/** In the sandbox the user's own folders are read-only, so tools are sent to private ones. */
export function privateFolders(home: Home, cache: string, config: string): Record<string, string> {
  return {
    XDG_CACHE_HOME: cache,
    XDG_CONFIG_HOME: config,
    XDG_DATA_HOME: join(cache, 'data'),
    XDG_STATE_HOME: join(cache, 'state'),
    GIT_CONFIG_GLOBAL: join(config, 'gitconfig'),
    // These pay no heed to the XDG variables.
    ...(!showsNpmrc(home) && { npm_config_userconfig: join(config, 'npmrc') }),
    npm_config_cache: join(cache, 'npm'),
    YARN_GLOBAL_FOLDER: join(cache, 'yarn-global'),
    BUN_INSTALL_CACHE_DIR: join(cache, 'bun'),
    CARGO_HOME: join(cache, 'cargo'),
    GOPATH: join(cache, 'go'),
    GRADLE_USER_HOME: join(cache, 'gradle'),
    MAVEN_ARGS: `-Dmaven.repo.local=${join(cache, 'maven')}`,
  };
}

/** Sends every tool that honours them to a proxy, except for the servers that a wake starts itself. */
export function proxyVariables(port: number | string): Record<string, string> {
  const [url, direct] = [`http://127.0.0.1:${port}`, 'localhost,127.0.0.1,::1'];
  const upper = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct };
  return { ...upper, http_proxy: url, https_proxy: url, no_proxy: direct, NODE_USE_ENV_PROXY: '1' };
}
