import type { Feature } from '../../kernel/api/feature.ts';
import { CHAT, offer } from './kind.ts';
import { CHAT_SETTINGS } from './settings.ts';

/** The wake that replies in a chat, whether the message came by a channel or from the terminal. */
export const chat: Feature = { name: 'chat', settings: CHAT_SETTINGS, operations: [offer], kinds: [CHAT] };
