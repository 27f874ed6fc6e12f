import { MINUTE } from '../home/quantity.ts';
import type { Ending } from './engine.ts';

/** What a model's server answered, as it came through an error channel. Nothing that a model or a tool wrote is in here. */
export interface ProviderError {
  message: string;
  status?: number;
  /** The server's own name for it, such as `insufficient_quota`. */
  code?: string;
  /** Milliseconds, from its Retry-After header. */
  wait?: number;
}

const NO_CREDIT = /insufficient[_ ](quota|funds|credit|balance)|credit balance/i;
const LOGGED_OUT = /api.key|unauthori[sz]ed|authenticat|invalid_grant|\b(log|sign) ?in\b/i;
export const USAGE_LIMIT = /usage.limit|quota|(daily|weekly|monthly) limit/i;

/** `subject` is who said it, and `remedy` how to log in. A short wait is a passing failure, and not a limit. */
export function endingFor(error: ProviderError, subject: string, remedy: string, now: number): Ending {
  const { message, status, code = '', wait = 0 } = error;
  const [said, words] = [`${subject} said: ${message || 'nothing'}`, `${code} ${message}`];
  if (status === 402 || NO_CREDIT.test(words))
    return { outcome: 'needs-login', reason: `Add credit to the account behind it. ${said}` };
  if (USAGE_LIMIT.test(words) || (status === 429 && wait > MINUTE))
    return { outcome: 'limited', reason: said, until: wait ? now + wait : undefined };
  if (status === 401 || (status !== 429 && LOGGED_OUT.test(words)))
    return { outcome: 'needs-login', reason: `${remedy} ${said}` };
  return { outcome: 'failed', reason: said };
}
