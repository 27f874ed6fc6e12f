import { columns } from '../../base/text/text.ts';

/** One line of what `doctor` and `service install` report. Only a `fail` makes the command fail. */
export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

/** A check that passes or warns, and never fails. */
export function advise(name: string, isOk: boolean, detail: string): Check {
  return { name, status: isOk ? 'ok' : 'warn', detail };
}

export function failure(name: string, detail: string): Check {
  return { name, status: 'fail', detail };
}

export function allPass(checks: Check[]): boolean {
  return checks.every(({ status }) => status !== 'fail');
}

export function describeChecks(checks: Check[]): string {
  return columns(
    checks.map(({ name, status, detail }) => [status === 'fail' ? 'FAIL' : status, name, detail.replaceAll('\n', ' ')]),
  );
}
