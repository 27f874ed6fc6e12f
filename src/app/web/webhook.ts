import { isUtf8 } from 'node:buffer';
import { Hono } from 'hono';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { countMail, type Mail, MESSAGE_BYTES, routineInbox } from '../../features/mail/mail.ts';
import { requireRoutine } from '../../features/owner-words/inbox-operations.ts';
import { type Caller, callAsOwner } from '../../kernel/api/owner-call.ts';
import { refuse, withinSize, withToken } from './guards.ts';

const PER_MINUTE = 10;
/** Well under what an inbox holds, so that a flood leaves room for the owner. */
const MOST_WAITING = 100;

/**
 * The sender of a posted message always begins with `webhook`, so it cannot pass for the owner, the runtime, kin or a
 * routine.
 */
function senderOf(name: string | undefined): string {
  if (name === undefined) return 'webhook';
  if (/^[a-z\d][\w.-]{0,29}$/i.test(name)) return `webhook ${name}`;
  throw new Refusal('`from` must be one word of up to 30 letters, digits and `._-`.', undefined, 'usage');
}

export function webhook(caller: Caller): Hono {
  const { home } = caller;
  let recent: number[] = [];
  return new Hono().post('/webhook', withToken(home, 'webhook'), withinSize(MESSAGE_BYTES), async (c) => {
    const now = performance.now();
    recent = recent.filter((at) => now - at < MINUTE);
    if (recent.length >= PER_MINUTE) {
      c.header('Retry-After', `${Math.ceil((Math.min(...recent) + MINUTE - now) / SECOND)}`);
      return refuse(c, 429, `The webhook takes ${PER_MINUTE} requests a minute.`);
    }
    recent.push(now);
    const from = senderOf(c.req.query('from'));
    const to = c.req.query('to');
    if (countMail(home, routineInbox(to && requireRoutine(home, to))) >= MOST_WAITING)
      return refuse(c, 429, `${MOST_WAITING} messages wait in that inbox, and the webhook adds no more.`);
    const body = Buffer.from(await c.req.arrayBuffer());
    if (!isUtf8(body) || !body.toString().trim())
      throw new Refusal('The body must be the message, as UTF-8 text or JSON.', undefined, 'usage');
    const { data } = await callAsOwner(caller, 'send', { text: body.toString(), from, to });
    return c.json({ id: (data as Mail).id }, 202);
  });
}
