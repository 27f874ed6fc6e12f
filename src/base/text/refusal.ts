/**
 * A command that ends in a `usage` refusal exits 2, and in the others 1. After `busy`, simply trying again may succeed.
 */
export type RefusalKind = 'refused' | 'usage' | 'busy';

/**
 * The error for an expected "no", such as bad input, a reached cap or a lock that is taken. The message says what
 * happened and `hint` says what to do, both in words for the owner or the model. Any other error that is thrown is a
 * fault, in selfsame or in the machine.
 */
export class Refusal extends Error {
  readonly hint: string | undefined;
  readonly kind: RefusalKind;

  constructor(message: string, hint?: string, kind: RefusalKind = 'refused') {
    super(message);
    this.hint = hint;
    this.kind = kind;
  }
}

/** Any thrown value as text for a person, with a refusal's hint. */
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
