// Package registries. A wake reaches the owner's own even on a private network, and none counts as outside text.
import { join } from 'node:path';
import { readBytes } from '../../base/files/files.ts';
import { decodeText } from '../../base/text/text.ts';
import type { Runtime } from '../home/home.ts';
import { userHome } from '../home/state-folder.ts';
import { hostsOf } from './addresses.ts';

export const PUBLIC_REGISTRIES = `
  registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io pypi.org files.pythonhosted.org
  conda.anaconda.org repo.anaconda.com index.crates.io static.crates.io static.rust-lang.org proxy.golang.org
  sum.golang.org repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org rubygems.org
  index.rubygems.org api.nuget.org repo.packagist.org repo.hex.pm`
  .trim()
  .split(/\s+/);

/** These name a registry, and reach a wake unless they have a login in them. */
export const REGISTRY_VARIABLES =
  /^(npm_config_registry|NPM_CONFIG_REGISTRY|YARN_NPM_REGISTRY_SERVER|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX|GOPROXY)$/;

const REGISTRY_LINE =
  /^\s*((?:@[\w.-]+:)?registry|(?:extra-)?index[-_]url|index|url|GOPROXY)\s*=\s*(.*(?:\n[ \t]+http.*)*)/gm;

export interface Registries {
  hosts: string[];
  /** What sends tools to those that need no login, since the files that name them are hidden. */
  variables: Record<string, string>;
  npmrc: string[];
}

const urlsIn = (text: string) => text.match(/https?:\/\/[^\s"',|]+/g) ?? [];
const hasLogin = (text: string) => /:\/\/[^/\s]*@/.test(text);

/** The lines that name a registry in these files, where the later outranks the earlier. */
function readSettings(files: string[]): { text: string; lines: [name: string, value: string][] } {
  const text = files.map((file) => readIfAllowed(file)).join('\n');
  return { text, lines: [...text.matchAll(REGISTRY_LINE)].map(([, name = '', value = '']) => [name, value.trim()]) };
}

function readIfAllowed(file: string): string {
  try {
    return decodeText(readBytes(file) ?? Buffer.alloc(0));
  } catch {
    return '';
  }
}

/** From the owner's environment and settings files. A workspace's own files are a wake's to write, so they have no say. */
export function ownersRegistries(runtime: Runtime): Registries {
  const { env } = runtime;
  const home = userHome(runtime);
  const config = env.XDG_CONFIG_HOME || join(home, '.config');
  const npm = readSettings(['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', join(home, '.npmrc')]);
  const pipFolders = [
    '/etc',
    '/etc/xdg/pip',
    join(home, '.pip'),
    join(home, 'Library/Application Support/pip'),
    join(config, 'pip'),
  ];
  const pip = readSettings(pipFolders.map((folder) => join(folder, 'pip.conf')));
  const others = readSettings([join(config, 'uv/uv.toml'), join(config, 'go/env'), join(home, '.cargo/config.toml')]);
  const inEnvironment = Object.entries(env).flatMap(([name, value]): [string, string][] =>
    value && REGISTRY_VARIABLES.test(name) ? [[name, value]] : [],
  );

  const asVariables = [
    ...pip.lines.map(([name, value]) => [`PIP_${name.toUpperCase().replaceAll('-', '_')}`, urlsIn(value).join(' ')]),
    ...others.lines,
    ...inEnvironment,
  ].filter(([name = '', value = '']) => REGISTRY_VARIABLES.test(name) && !hasLogin(value));
  const needsToken = (url: string) =>
    npm.text.includes(`\n//${URL.parse(url)?.host}/`) || npm.text.startsWith(`//${URL.parse(url)?.host}/`);
  return {
    hosts: hostsOf(
      ...[...npm.lines, ...pip.lines, ...others.lines, ...inEnvironment].flatMap(([, value]) => urlsIn(value)),
    ),
    variables: Object.fromEntries(asVariables),
    npmrc: npm.lines
      .filter(([name, value]) => name.endsWith('registry') && !hasLogin(value) && !urlsIn(value).some(needsToken))
      .map(([name, value]) => `${name}=${value}`),
  };
}
