// grammY's client, without its polling loop, which confirms updates that nobody has stored and throws on a 409.
import { Api, GrammyError, HttpError } from 'grammy/web';
import { SECOND } from '../../base/text/quantity.ts';
import { errorCode, explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { ownRequest, type Request, textOf } from '../../kernel/sandbox/own-request.ts';
import type { Bot } from './bot.ts';

export const LONG_POLL_SECONDS = 30;

export function connect({ token, apiRoot, env }: Bot, timeoutSeconds = LONG_POLL_SECONDS + 15): Api {
  // grammY's build for Node brings a `fetch` that adds 10 MB to the idle daemon, and heeds no proxy.
  const post = async (url: string, request: Request) => {
    const response = await ownRequest(env, url, request);
    return { json: async () => JSON.parse(await textOf(response)) };
  };
  return new Api(token, { apiRoot, timeoutSeconds, fetch: post as never });
}

/** grammY's types name a polyfill, and it takes Node's own just as well. */
export const stopper = (signal: AbortSignal) => signal as unknown as Parameters<Api['getMe']>[0];

export interface Trouble {
  /** `refused` lasts until the owner acts, `rejected` is about one request, and an `outage` may have let it through. */
  kind: 'flood' | 'conflict' | 'refused' | 'rejected' | 'outage';
  /** It never holds the token, which is in every URL. */
  text: string;
  /** How long Telegram asks for, in a flood. */
  wait?: number;
}

function ofAnswer({ error_code: code, description, parameters }: GrammyError): Trouble {
  if (code === 429) {
    const seconds = Math.max(1, Number(parameters.retry_after) || 30);
    return { kind: 'flood', text: `Telegram asked it to wait ${seconds}s.`, wait: seconds * SECOND };
  }
  if (code === 409) {
    const text = /webhook/i.test(description)
      ? 'The bot has a webhook, so it cannot poll. Delete the webhook, or make another bot.'
      : 'Another program polls with this token. Each home needs a bot of its own.';
    return { kind: 'conflict', text };
  }
  if (code === 401 || code === 404)
    return { kind: 'refused', text: `Telegram does not accept the token (${code}). Run \`selfsame telegram setup\`.` };
  if (code === 403 || /chat not found/i.test(description))
    return { kind: 'refused', text: `The bot may not write to you (${description}). Unblock it, and send it /start.` };
  return { kind: code >= 400 && code < 500 ? 'rejected' : 'outage', text: `Telegram answered ${code}: ${description}` };
}

export function troubleOf(error: unknown, { token }: Bot): Trouble {
  const cause = error instanceof HttpError ? (errorCode(error.error) ?? 'no usable answer') : explain(error);
  const trouble: Trouble =
    error instanceof GrammyError ? ofAnswer(error) : { kind: 'outage', text: `Telegram cannot be reached (${cause}).` };
  const secret = token.slice(token.indexOf(':') + 1);
  return { ...trouble, text: oneLine(trouble.text.replaceAll(secret, '[redacted]'), 300) };
}
