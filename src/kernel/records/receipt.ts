import { parseJson } from '../../base/files/files.ts';
import { dateOf } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import { KERNEL_PATHS } from '../home/paths.ts';
import type { Transaction } from '../home/transaction.ts';
import type { SandboxStatus } from './sandbox-status.ts';

/**
 * The record of what a wake was told: the size and hash of each part of its briefing, and what was left out and why.
 * Receipts are committed with the reservation, in `ledger/receipts/`.
 */
export interface Receipt {
  bytes: number;
  parts: { name: string; bytes: number; sha256: string; required: boolean }[];
  leftOut: { part: string; names: string[]; why: string }[];
}

export type StoredReceipt = Receipt & { id: string; sandbox: SandboxStatus };

const receiptsPath = (id: string) => `ledger/receipts/${dateOf(id)}.jsonl`;

/**
 * Redacts `leftOut`, whose file names and error texts are the only words in a receipt that the runtime did not write.
 * The full scan is skipped if an earlier receipt of the day has the same text and that is still clean.
 */
function withoutSecrets(tx: Transaction, path: string, leftOut: string): string {
  const secrets = tx.home.secrets();
  return tx.text(path)?.includes(leftOut) && secrets.isStillClean(leftOut) ? leftOut : secrets.redact(leftOut);
}

export function storeReceipt(tx: Transaction, receipt: StoredReceipt): void {
  const path = receiptsPath(receipt.id);
  const clean = receipt.leftOut.length > 0 ? parseJson(withoutSecrets(tx, path, JSON.stringify(receipt.leftOut))) : [];
  tx.as(KERNEL_PATHS).append(path, `${JSON.stringify({ ...receipt, leftOut: clean ?? [] })}\n`);
}

export function readReceipt(home: Home, id: string): StoredReceipt | undefined {
  const lines = home.text(receiptsPath(id))?.split('\n') ?? [];
  return lines.map((line) => parseJson(line) as StoredReceipt | undefined).find((receipt) => receipt?.id === id);
}
