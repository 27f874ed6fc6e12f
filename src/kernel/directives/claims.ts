// A wake cannot close a directive. It can claim that the work is done, and the owner's check then tests the claim.

import { KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import type { RunAtDesk } from '../gate/desk-command.ts';
import { cleanWords } from '../home/clean-words.ts';
import type { Home } from '../home/home.ts';
import { type Transaction, transact } from '../home/transaction.ts';
import { wakeAfter } from '../records/chain.ts';
import { loadSchedule, writeSchedule } from '../records/schedule.ts';
import { type Claim, type Directive, findDirective, isOpen, readDirectives, writeDirective } from './directives.ts';

export interface ClaimRequest {
  id: string;
  evidence: string;
}

const EVIDENCE_BYTES = 2 * KB;

function requireClaimable(directive: Directive): Directive {
  if (!isOpen(directive)) throw new Refusal(`${directive.id} is ${directive.status} already.`);
  if (directive.standing)
    throw new Refusal(`${directive.id} is a standing directive. It has no end, so it cannot be claimed.`);
  return directive;
}

/** Refuses a claim that cannot be made, and otherwise returns the request to store. Does not run the owner's check. */
export function checkClaim(
  home: Home,
  name: string,
  evidence: string,
): { directive: Directive; request: ClaimRequest } {
  const directive = requireClaimable(findDirective(home, name));
  return {
    directive,
    request: { id: directive.id, evidence: cleanWords(home, 'The evidence', evidence, EVIDENCE_BYTES).text },
  };
}

/** Marks a directive as claimed. Returns the directive as it was before. */
export function recordClaim(tx: Transaction, { id, evidence }: ClaimRequest, by: string): Directive {
  const directive = requireClaimable(findDirective(tx, id));
  const claim = { at: iso(tx.home.now()), by, evidence, verified: null, result: null };
  writeDirective(tx, { ...directive, status: 'claimed', claim });
  return directive;
}

export function describeState({ status, standing, check, claim }: Directive): string {
  if (status !== 'claimed') return standing && status === 'open' ? 'standing' : status;
  if (!check) return 'claimed, unverified (no check)';
  if (typeof claim?.verified !== 'boolean') return 'claimed, unverified (the check has yet to run)';
  return claim.verified ? 'claimed, verified' : 'claimed, unverified (the check failed)';
}

/** One line that tells the owner of a claim, with the commands that settle it. */
export function describeClaim(directive: Directive): string {
  return `${directive.id} is ${describeState(directive)}: selfsame directive show|close|reopen ${directive.id}`;
}

export function awaitsCheck(directive: Directive): directive is Directive & { check: string; claim: Claim } {
  return directive.status === 'claimed' && directive.check !== null && directive.claim?.verified === null;
}

/** Reopens the directives that a wake claimed, for when its work is taken back. Returns a sentence about each. */
export function withdrawClaims(tx: Transaction, wake: string): string[] {
  const claimed = readDirectives(tx).directives.filter(
    ({ status, claim }) => status === 'claimed' && claim?.by === wake,
  );
  for (const directive of claimed) writeDirective(tx, { ...directive, status: 'open', claim: null });
  return claimed.map(({ id }) => `${id}, which it had claimed, is open again.`);
}

/** Runs the owner's check for each claim that has not had it, against what landed and not against the agent's word. */
export async function verifyClaims(home: Home, run: RunAtDesk): Promise<string[]> {
  const reports: string[] = [];
  for (const { id, check, claim } of readDirectives(home).directives.filter(awaitsCheck)) {
    const { passed, detail } = await run(check);
    await transact(home, async (tx) => {
      const schedule = await loadSchedule(tx);
      const current = findDirective(tx, id);
      if (current.claim?.at !== claim.at || current.check !== check) return;
      writeDirective(tx, { ...current, claim: { ...claim, verified: passed, result: detail } });
      // An agent that went to sleep believing that it was done has to hear that it is not.
      if (!passed && !schedule.next) {
        const next = wakeAfter(
          home.settings['wake.default'],
          `the check of ${id} failed`,
          schedule.idle,
          home.settings,
          home.now(),
        );
        writeSchedule(tx, { ...schedule, next });
      }
      await tx.commit(`Check ${id}: ${passed ? 'verified' : 'failed'}`, 'selfsame');
    });
    reports.push(
      passed ? `${id}: the check passed, so the claim is verified.` : `${id}: the check failed (${detail}).`,
    );
  }
  return reports;
}
