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

/** A server's own fault, or its complaint about a call, may quote the model, so those words decide nothing. */
function causeOf({
  message,
  status = 0,
  code = '',
  wait = 0,
}: ProviderError): 'credit' | 'limit' | 'login' | undefined {
  const words = status >= 500 || /tool.call|failed.generation/i.test(message) ? '' : `${code} ${message}`;
  if (status === 402 || NO_CREDIT.test(words)) return 'credit';
  // A short wait is a passing failure, whatever it is called.
  const isShort = wait > 0 && wait <= MINUTE;
  if (!isShort && (USAGE_LIMIT.test(words) || (status === 429 && wait > 0))) return 'limit';
  return status === 401 || (status !== 429 && LOGGED_OUT.test(words)) ? 'login' : undefined;
}

export function isMereFailure(error: ProviderError): boolean {
  return causeOf(error) === undefined;
}

/** `subject` is who said it, and `remedy` how to log in. */
export function endingFor(error: ProviderError, subject: string, remedy: string, now: number): Ending {
  const [cause, said] = [causeOf(error), `${subject} said: ${error.message || 'nothing'}`];
  if (cause === 'limit') return { outcome: 'limited', reason: said, until: error.wait ? now + error.wait : undefined };
  if (!cause) return { outcome: 'failed', reason: said };
  return {
    outcome: 'needs-login',
    reason: `${cause === 'login' ? remedy : 'Add credit to the account behind it.'} ${said}`,
  };
}
