import type { Feature } from '../../kernel/api/feature.ts';
import { operation } from '../../kernel/api/operation.ts';
import { CHAT, offer } from './kind.ts';
import { CHAT_SETTINGS } from './settings.ts';

const chat = operation({
  name: 'chat',
  summary: 'Ask about the agent, also while it works. A wake beside it replies; /help lists the commands.',
  parameters: {
    text: {
      help: 'One message. If left out, a conversation; without a terminal, each line of stdin is a message.',
      position: 'prose',
      optional: true,
      isNeverPiped: true,
    },
  },
  owner: async (owner, { text }) => (await import('./terminal.ts')).chatInTerminal(owner, text),
});

export const chatting: Feature = { name: 'chat', settings: CHAT_SETTINGS, operations: [chat, offer], kinds: [CHAT] };
