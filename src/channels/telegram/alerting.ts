import { isLocked } from '../../base/files/locks.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { AlertChannel } from '../../features/alerts/alerts.ts';
import { isProposal, listHeld } from '../../kernel/gate/held.ts';
import type { Home } from '../../kernel/home/home.ts';
import { forChat } from '../chat/effects.ts';
import { troubleOf } from './api.ts';
import { botOf, faultOf } from './bot.ts';
import { coolingFor, enqueue, readOutbox } from './outbox.ts';
import { Sender } from './sender.ts';

/** It does not go by way of the home or the daemon, since either may be what the alert is about. */
export async function sendAlert(home: Home, { id, key, text }: Parameters<AlertChannel['send']>[1]): Promise<void> {
  const bot = botOf(home);
  if (!bot) throw new Error('Telegram has no token here');
  const [sender, message] = [new Sender(home, bot), { text: key === 'reminder' ? forChat(text) : `Alert: ${text}` }];
  // These arrive as messages with buttons.
  const isRepeat = key === 'approval' || (key === 'held' && listHeld(home).every(isProposal));
  try {
    await enqueue(home, id, isRepeat ? [] : [message]);
  } catch (error) {
    if (isRepeat || coolingFor(readOutbox(home)) > 0) throw error;
    await sender.post(message).catch((failure) => Promise.reject(new Error(troubleOf(failure, bot).text)));
    return;
  }
  if (isLocked(home.lockPath('telegram')) && key !== 'test') return;
  await sender.drain(AbortSignal.timeout(10 * SECOND));
  const fault = readOutbox(home).queue.some((part) => part.key === id) && faultOf(home, 'sending');
  if (fault) throw new Error(fault);
}
