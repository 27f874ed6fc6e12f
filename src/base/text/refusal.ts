/** `usage` exits 2; the others exit 1. `busy` may succeed if simply tried again. */
export type RefusalKind = 'refused' | 'usage' | 'busy';

/** An expected "no": it says what happened and, in `hint`, what to do. Anything else thrown is a fault. */
export class Refusal extends Error {
  readonly hint: string | undefined;
  readonly kind: RefusalKind;

  constructor(message: string, hint?: string, kind: RefusalKind = 'refused') {
    super(message);
    this.hint = hint;
    this.kind = kind;
  }
}

export function explain(error: unknown): string {
  if (error instanceof Refusal && error.hint) return `${error.message} ${error.hint}`;
  const message = error instanceof Error ? error.message : String(error);
  return isDiskFull(error) ? `The disk is full (${message}). Make room on it.` : message;
}

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '');
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
