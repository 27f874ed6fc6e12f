import { readKey } from '../../kernel/home/keeper.ts';
import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

/** The file in a bud's state folder that holds its private key. */
export const BUD_KEY = 'bud.key';

export const BUD_SECRETS: SecretsDeclaration = {
  values: (home) => [[readKey(home.findInState(), BUD_KEY)?.split('\n')[1], "the bud's key"]],
};
