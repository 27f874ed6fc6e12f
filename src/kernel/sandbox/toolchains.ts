// What is known of the version managers and installers that keep toolchains in the user's folder.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readBytes } from '../../base/files/files.ts';
import type { Runtime } from '../home/home.ts';
import { userHome } from '../home/state-folder.ts';

const words = (text: string) => text.trim().split(/\s+/);

/** Each says where a toolchain is installed, or which version to use. A wake inherits them, and a service records them. */
export const TOOLCHAIN_VARIABLES = words(`
  NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL DENO_INSTALL NODENV_ROOT PYENV_ROOT PYENV_VERSION RBENV_ROOT
  RBENV_VERSION GOENV_ROOT GOROOT RUSTUP_HOME RUSTUP_TOOLCHAIN ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR JAVA_HOME
  DOTNET_ROOT ANDROID_HOME`);

/** A program in one of these is a shim, or otherwise needs the whole folder. */
const MANAGERS = words(`
  .pyenv .rbenv .nodenv .goenv .jenv .asdf .volta .rvm .ghcup .opam .juliaup .dotnet .proto .sdkman/candidates
  .pixi/envs .bun/install/global .local/share/mise .local/share/pnpm Library/pnpm`);

/** What a program under the first folder needs elsewhere in the user's folder. */
const COMPANIONS: Record<string, string[]> = {
  '.cargo/bin': ['.rustup'],
  '.asdf': ['.tool-versions'],
  '.local/share/mise': ['.tool-versions'],
  '.pixi/bin': ['.pixi/envs'],
  '.juliaup': ['.julia/juliaup'],
  '.nvm': ['.nvm/nvm.sh', '.nvm/alias'],
};

/** For each folder that holds a toolchain's programs, the other paths that those programs need. */
export function toolchainFolders(runtime: Runtime): [holder: string, needed: string[]][] {
  const under = (name: string) => join(userHome(runtime), name);
  return [
    ...MANAGERS.map((name): [string, string[]] => [under(name), [under(name)]]),
    ...Object.entries(COMPANIONS).map(([name, needed]): [string, string[]] => [under(name), needed.map(under)]),
    // A distribution's rustup, in /usr/bin, keeps its toolchains in the same place.
    ['/usr/bin', [under('.rustup')]],
  ];
}

/**
 * mise goes by the XDG variables, which a sandbox points elsewhere. Of its settings only the tools are passed on, since
 * `[env]` holds secrets.
 */
export function miseSettings(runtime: Runtime): { data: string; tools: string } | undefined {
  const { env } = runtime;
  const data = env.MISE_DATA_DIR || join(env.XDG_DATA_HOME || join(userHome(runtime), '.local/share'), 'mise');
  if (!existsSync(data)) return undefined;
  const config = join(env.XDG_CONFIG_HOME || join(userHome(runtime), '.config'), 'mise/config.toml');
  const tables = (readBytes(config)?.toString() ?? '').split(/^(?=\[)/m);
  return { data, tools: tables.filter((table) => /^\[tools[\].]/.test(table)).join('') };
}
