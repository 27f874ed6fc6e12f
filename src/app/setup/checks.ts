import { columns } from '../../base/text/text.ts';

export interface Check {
  name: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
}

export function advise(name: string, isWell: boolean, detail: string): Check {
  return { name, status: isWell ? 'ok' : 'warn', detail };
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
