import { isAbsolute, join } from 'node:path';
import type { Runtime } from '../home/home.ts';
import { FLEET_KEYS } from '../home/keeper.ts';
import { userHome } from '../home/state-folder.ts';

const list = (text: string) => text.trim().split(/\s+/);

/** Start-up files and histories are here because keys are exported in the one and typed into the other. */
const IN_HOME = [
  ...list(`
    .ssh .gnupg .password-store .1password .pki .Xauthority .netrc .git-credentials .env .envrc .secrets
    .aws .azure .kube .docker .oci .fly .netlify .wrangler .vercel .railway .vault-token .terraformrc
    .terraform.d/credentials.tfrc.json .npmrc .yarnrc .yarnrc.yml .pypirc .cargo/credentials .cargo/credentials.toml
    .gem/credentials .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .pgpass .my.cnf
    .claude .claude.json .claude.json.backup .codex .gemini .mozilla .thunderbird
    .profile .bashrc .bash_profile .bash_login .bash_aliases .zshrc .zshenv .zprofile .zlogin
    .bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history
    Library/Keychains Library/Cookies`),
  ...list('Google/Chrome Firefox com.vercel.cli').map((name) => `Library/Application Support/${name}`),
];

const IN_CONFIG = list(`
  gh glab-cli hub git/credentials github-copilot gcloud doctl heroku netlify .wrangler stripe rclone configstore
  op 1Password sops age containers/auth.json anthropic opencode google-chrome chromium BraveSoftware
  environment.d systemd fish`);

const IN_DATA = list('keyrings kwalletd opencode com.vercel.cli fish');

/** Variables that move one of the above, or that name where a session keeps its sockets. */
export const MOVED_BY = list(`
  CLAUDE_CONFIG_DIR CLAUDE_SECURESTORAGE_CONFIG_DIR ANTHROPIC_CONFIG_DIR CODEX_HOME
  GH_CONFIG_DIR GNUPGHOME DOCKER_CONFIG KUBECONFIG`);

/** Where this user's credentials usually are, whether or not they exist. */
export function credentialPlaces(runtime: Runtime): string[] {
  const { env } = runtime;
  const home = userHome(runtime);
  const under = (folders: (string | undefined)[], names: string[]) =>
    [...new Set(folders)].flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  return [
    ...under([home], IN_HOME),
    ...under([join(home, '.config'), env.XDG_CONFIG_HOME], IN_CONFIG),
    ...under([join(home, '.local/share'), env.XDG_DATA_HOME], IN_DATA),
    ...[...MOVED_BY, 'XDG_RUNTIME_DIR', FLEET_KEYS].map((name) => env[name] ?? ''),
  ].filter(isAbsolute);
}
