// Describes the moves that a bet's state allows. Every refusal of a move ends with this list.
import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Bet, Limits } from './bet.ts';

export function lensRule({ freshLenses }: Limits): string {
  const fewer = freshLenses > 1 ? `, or ${freshLenses - 1} fresh and two reused` : '';
  return `${freshLenses} fresh ${freshLenses === 1 ? 'lens' : 'lenses'}${fewer}`;
}

/** The two moves that end a rut: a kill and a pivot. */
export function waysOut({ slot }: Bet): string[] {
  return [`\`bet kill ${slot} --because TEXT\``, `\`bet pivot ${slot} --because TEXT --to TITLE\``];
}

export function admissible(bet: Bet, limits: Limits): string[] {
  if (bet.state === 'rut') return waysOut(bet);
  if (bet.state === 'open')
    return ['`bet answer yes|no|pivot --because TEXT`', `\`bet kill ${bet.slot} --because TEXT\``];
  const left = limits.deferrals - bet.deferrals;
  const candidate = bet.review?.candidate
    ? ['`bet pass --because TEXT`, which replaces the bet', `\`bet reject --lens TEXT ...\`, with ${lensRule(limits)}`]
    : ['`bet candidate TITLE --lane LANE --medium MEDIUM`, to name something concrete that could replace it'];
  const deferral = left > 0 ? [`\`bet defer --because TEXT --until 1d\` (${plural(left, 'deferral')} left)`] : [];
  return [...waysOut(bet), ...candidate, ...deferral];
}

export function inadmissible(why: string, moves: string[]): Refusal {
  return new Refusal(why, `Admissible: ${moves.join('; ')}.`);
}
