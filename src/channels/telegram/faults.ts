import { GrammyError, HttpError } from 'grammy/web';
import { SECOND } from '../../base/text/quantity.ts';
import { errorCode, explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { ChannelFault } from '../chat/channel.ts';

type Fault = Pick<ChannelFault, 'kind' | 'message'> & { wait?: number };

function classifyAnswer({ error_code: code, description, parameters }: GrammyError): Fault {
  if (code === 429) {
    const seconds = Math.max(1, Number(parameters.retry_after) || 30);
    return { kind: 'flood', message: `Telegram asked it to wait ${seconds}s.`, wait: seconds * SECOND };
  }
  if (code === 409) {
    const message = /webhook/i.test(description)
      ? 'The bot has a webhook, so it cannot poll. Delete the webhook, or make another bot.'
      : 'Another program polls with this token. Each home needs a bot of its own.';
    return { kind: 'conflict', message };
  }
  if (code === 401 || code === 404)
    return {
      kind: 'refused',
      message: `Telegram does not accept the token (${code}). Run \`selfsame telegram setup\`.`,
    };
  if (code === 403 || /chat not found/i.test(description))
    return {
      kind: 'refused',
      message: `The bot may not write to you (${description}). Unblock it, and send it /start.`,
    };
  return {
    kind: code >= 400 && code < 500 ? 'rejected' : 'outage',
    message: `Telegram answered ${code}: ${description}`,
  };
}

function classify(error: unknown): Fault {
  if (error instanceof GrammyError) return classifyAnswer(error);
  const cause = error instanceof HttpError ? (errorCode(error.error) ?? 'no usable answer') : explain(error);
  return { kind: 'outage', message: `Telegram cannot be reached (${cause}).` };
}

/** The token is in every URL of the Bot API, so it is taken out of whatever an error says. */
export function faultOf(error: unknown, token: string): ChannelFault {
  const { kind, message, wait } = classify(error);
  const secret = token.slice(token.indexOf(':') + 1);
  return new ChannelFault(kind, oneLine(message.replaceAll(secret, '[redacted]'), 300), wait);
}
