import { listFolder } from '../../base/files/files.ts';
import { readKey } from '../../kernel/home/keeper.ts';
import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

/** A folder in the state folder, with a file for each of the dashboard's tokens. */
export const WEB_TOKENS = 'web-tokens';

export const WEB_SECRETS: SecretsDeclaration = {
  values(home) {
    const folder = home.findInState(WEB_TOKENS);
    return listFolder(folder ?? '').map((scope) => [readKey(folder, scope)?.trim(), `the dashboard's ${scope} token`]);
  },
};
