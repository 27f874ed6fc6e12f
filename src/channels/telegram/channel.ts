import { DAY } from '../../base/text/quantity.ts';
import type { Channel } from '../chat/channel.ts';
import { TELEGRAM_SETTINGS } from './settings.ts';

export const telegram: Channel = {
  name: 'telegram',
  title: 'Telegram',
  settings: TELEGRAM_SETTINGS,
  secret: 'SELFSAME_TELEGRAM_TOKEN',
  longestMessage: 4096,
  keepsMessages: { milliseconds: DAY, inWords: 'one day' },
  instructions: {
    createBot: `1. In Telegram, open https://t.me/BotFather and send it /newbot.
2. Give the bot a name. BotFather answers with a token, which is kept outside the home.`,
    tokenFormat: 'It is digits, a colon and letters, from https://t.me/BotFather.',
    revokeToken: 'The token stays valid until you revoke it with @BotFather.',
  },
  botId: (token) => /^(\d+):[\w-]+$/.exec(token)?.[1],
  async connect({ settings, runtime }, token) {
    const { connect } = await import('./connection.ts');
    return connect(token, settings['telegram.apiRoot'], runtime.env);
  },
};
