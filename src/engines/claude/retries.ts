import type { Job } from '../../kernel/api/engine.ts';
import { amount, type Json, object, text } from '../shared/json.ts';
import { RETRY_WINDOW } from '../shared/provider-errors.ts';
import { RetryPolicy } from '../shared/retry-policy.ts';
import type { Failure } from './failure.ts';

/** Without its watchdog, Claude Code gives up on an overloaded Opus after three tries. Twelve retries take four minutes. */
export const RETRY_VARIABLES = {
  CLAUDE_CODE_RETRY_WATCHDOG: '1',
  CLAUDE_CODE_RETRY_WATCHDOG_MAX_WAIT_MS: String(RETRY_WINDOW),
  CLAUDE_CODE_MAX_RETRIES: '12',
};

/** A login that was renewed meanwhile works at the second try. */
const LOGIN_TRIES = 3;

/** Claude Code would also spend those minutes on a wrong key or a usage limit. This says when to stop it, and why. */
export class ClaudeRetries {
  /** Set once the CLI should be stopped. */
  failure: Failure | undefined;
  readonly #retryPolicy: RetryPolicy;
  #rejected: Failure['rejected'];
  #refusals = 0;

  constructor(job: Job) {
    this.#retryPolicy = new RetryPolicy(job);
  }

  read(event: Json): void {
    if (event.type === 'assistant' && !event.error) {
      this.#retryPolicy.reset();
      this.#refusals = 0;
    } else if (event.type === 'rate_limit_event') {
      const { status, resetsAt, isUsingOverage } = object(event.rate_limit_info);
      const until = status === 'rejected' && !isUsingOverage && amount(resetsAt) * 1000;
      this.#rejected = until ? { until } : undefined;
    } else if (event.type === 'system' && event.subtype === 'api_retry') this.failure ??= this.#judge(event);
  }

  #judge(retry: Json): Failure | undefined {
    const status = amount(retry.error_status);
    const code = text(retry.error);
    const pause = amount(retry.retry_delay_ms);
    const message = status ? `status ${status} (${code})` : 'its server cannot be reached';
    const failure = { code, status, text: message };
    if (status === 429 && (this.#rejected || pause >= RETRY_WINDOW))
      return { ...failure, code: 'usage_limit', text: `${message}, with a long wait`, rejected: this.#rejected };
    const isRefused = status === 401 || status === 403;
    if (isRefused) return ++this.#refusals < LOGIN_TRIES ? undefined : failure;
    return this.#retryPolicy.allows({ message, isUnreached: !status }, pause) ? undefined : failure;
  }
}
