import type { DaemonState } from '../../features/scheduler/heartbeat.ts';
import type { Amounts, EndRow } from '../../kernel/budget/ledger.ts';
import type { OpenWake } from '../../kernel/records/open-wakes.ts';
import type { SandboxStatus } from '../../kernel/records/sandbox-status.ts';

interface Spent {
  usd: number | null;
  wakesOfUnknownCost: number;
  charged: Amounts;
}

/** The fields of `status --json` that the pages and the metrics use. A bud has none of the optional ones. */
export interface Status {
  healthy: boolean;
  daemon: DaemonState['state'];
  paused: boolean;
  nextWakeAt: string | null;
  nextWakeCause: string | null;
  block: { reason: string } | null;
  openWake: { id: string; state: OpenWake['state'] } | null;
  lastWake: Pick<EndRow, 'id' | 'outcome' | 'at'> | null;
  spend: { day: Spent; month: Spent };
  engine: { kind: string; model: string | null; billing: string };
  plans: { engine: string; readAt: string; windows: { name: string; used: number; resetsAt: string }[] }[];
  sandbox: SandboxStatus;
  comingUp: { at: string; what: string; about: string | null }[];
  waiting: string[];
  problems: string[];
  inbox?: number;
  outbox?: { messages: number; questions: number; alerts: number };
  directives?: { open: number };
  bets?: { slot: string; state: string }[];
  kernel?: { bytes: number; limit: number };
  night?: { stage: string | null; last: { id: string; outcome: string } | null; nextAt: string | null };
  life?: { generation: number; days: number; min: number; max: number; bornAt: string | null };
}
