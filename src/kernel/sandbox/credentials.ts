import { isAbsolute, join } from 'node:path';
import type { Home } from '../home/home.ts';
import { userHome } from '../home/state-folder.ts';
import { fromFootprints } from './footprints.ts';

const list = (text: string) => text.trim().split(/\s+/);

/** Start-up files and histories are here because keys are exported in the one and typed into the other. */
const IN_HOME = [
  ...list(`
    .ssh .gnupg .password-store .1password .pki .Xauthority .netrc .git-credentials .env .envrc .secrets
    .aws .azure .kube .docker .oci .fly .netlify .wrangler .vercel .railway .vault-token .terraformrc
    .terraform.d/credentials.tfrc.json .npmrc .yarnrc .yarnrc.yml .pypirc .cargo/credentials .cargo/credentials.toml
    .gem/credentials .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .pgpass .my.cnf
    .mozilla .thunderbird
    .profile .bashrc .bash_profile .bash_login .bash_aliases .zshrc .zshenv .zprofile .zlogin
    .bash_history .zsh_history .python_history .node_repl_history .psql_history .mysql_history
    Library/Keychains Library/Cookies`),
  ...list('Google/Chrome Firefox com.vercel.cli').map((name) => `Library/Application Support/${name}`),
];

const IN_CONFIG = list(`
  gh glab-cli hub git/credentials github-copilot gcloud doctl heroku netlify .wrangler stripe rclone configstore
  op 1Password sops age containers/auth.json google-chrome chromium BraveSoftware
  environment.d systemd fish`);

const IN_DATA = list('keyrings kwalletd com.vercel.cli fish');

const FOLDER_VARIABLES = list('GH_CONFIG_DIR GNUPGHOME DOCKER_CONFIG KUBECONFIG');

/** The variables that move a folder of credentials, an engine's or another tool's. */
export function folderVariables(home: Home): string[] {
  return [...fromFootprints(home, 'folderVariables'), ...FOLDER_VARIABLES];
}

/** Where this user's credentials usually are, whether or not they exist. `XDG_RUNTIME_DIR` has a session's sockets. */
export function credentialPlaces(home: Home): string[] {
  const { env } = home.runtime;
  const user = userHome(home.runtime);
  const under = (folders: (string | undefined)[], names: string[]) =>
    [...new Set(folders)].flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const inConfig = [...IN_CONFIG, ...fromFootprints(home, 'credentialsInConfig')];
  const inData = [...IN_DATA, ...fromFootprints(home, 'credentialsInData')];
  const variables = [...folderVariables(home), 'XDG_RUNTIME_DIR', ...fromFootprints(home, 'keyFolderVariables')];
  return [
    ...under([user], [...IN_HOME, ...fromFootprints(home, 'credentialsInHome')]),
    ...under([join(user, '.config'), env.XDG_CONFIG_HOME], inConfig),
    ...under([join(user, '.local/share'), env.XDG_DATA_HOME], inData),
    ...variables.map((name) => env[name] ?? ''),
  ].filter(isAbsolute);
}
