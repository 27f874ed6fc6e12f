import type { Ending } from './engine.ts';
import { parseReset } from './reset-time.ts';

/** What Claude Code's error channel said. Nothing that the model or a tool wrote is in here. */
export interface Failure {
  /** The `error` code of its synthetic message. */
  code?: string;
  status?: number;
  terminalReason?: string;
  text: string;
  /** Set when a rate limit event rejected the run, with the reset time if it gave one. */
  rejected?: { until?: number };
}

export const LOG_IN =
  'Run `claude` and then /login as this user, or store a valid key with `selfsame secret set ANTHROPIC_API_KEY --for work`.';

export function classify(failure: Failure, now: number, zone: string): Ending {
  const { code, status, text } = failure;
  const said = `Claude Code said: ${text || failure.terminalReason || 'nothing'}`;
  if (failure.terminalReason === 'budget_exhausted') {
    return { outcome: 'interrupted', reason: 'It reached the dollars allowed for this wake.' };
  }
  if (code === 'billing_error') {
    return { outcome: 'needs-login', reason: `Add credit to the account behind the API key. ${said}` };
  }
  if (code === 'authentication_failed' || status === 401 || /\/login\b|(oauth|refresh) token/i.test(text)) {
    return { outcome: 'needs-login', reason: `${LOG_IN} ${said}` };
  }
  if (failure.rejected || /hit your .*limit|(usage|hour|weekly) limit/i.test(text)) {
    return { outcome: 'limited', reason: said, until: failure.rejected?.until ?? parseReset(text, now, zone) };
  }
  return { outcome: 'failed', reason: said };
}
