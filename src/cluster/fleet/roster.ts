// Who is in the fleet, and when a worker should next look at each. All of it can be read again from the repositories.
import { randomUUID } from 'node:crypto';
import { Refusal } from '../../base/text/refusal.ts';
import type { EndRow } from '../../kernel/budget/ledger.ts';
import type { Session } from './database.ts';

/** What a worker last saw of an agent, for `fleet status`. */
export interface Seen {
  paused: boolean;
  lastWake: Pick<EndRow, 'id' | 'at' | 'outcome'> | null;
  /** What keeps it from working, until its owner mends it. */
  problems: string[];
  /** Questions, messages, alerts and decisions that wait for its owner. */
  waiting: number;
  /** Why what was due did not start. */
  putOff?: string;
}

export interface Standing {
  epoch: number;
  /** When it has something to do. Null while it sleeps. */
  wantedAt: number | null;
  seen: Seen;
}

/** One worker's turn at one agent. */
export interface Call {
  name: string;
  remote: string;
  visit: string;
  worker: string;
  /** How often the owner had rung when it began. */
  rings: number;
  /** Visits in a row that failed, or could not start what was due. */
  tries: number;
}

const dateOf = (at: number | null) => (at === null ? null : new Date(at));

/** Refuses a name that stands for another remote. */
export async function requireFreeName(session: Session, name: string, remote: string): Promise<void> {
  const [known] = await session.rows<Call>('SELECT remote FROM selfsame.agents WHERE name = $1', name);
  if (known && known.remote !== remote)
    throw new Refusal(`${name} is in the fleet already, at ${known.remote}.`, 'Choose another name, or remove that.');
}

/** It stores the epoch before the one given, since the worker of that one may not have left yet. */
export async function enrol(session: Session, name: string, remote: string, standing: Standing, at: number) {
  await session.rows(
    `INSERT INTO selfsame.agents (name, remote, epoch, wanted_at, seen) VALUES ($1, $2, $3, $4, $5)
     ON CONFLICT (name) DO UPDATE SET epoch = $3, wanted_at = $4, seen = $5, tries = 0, error = NULL`,
    ...[name, remote, standing.epoch - 1, dateOf(standing.wantedAt), standing.seen],
  );
  await requireFreeName(session, name, remote);
  await session.setBell(name, at);
}

/** Its bell rings once more, for nobody. Returns whether it was there. */
export async function strike(session: Session, name: string): Promise<boolean> {
  return (await session.rows('DELETE FROM selfsame.agents WHERE name = $1 RETURNING 1', name)).length > 0;
}

/** Has a worker look at once, or as soon as the one that is there has left. False for an agent that is not listed. */
export async function ring(session: Session, name: string, now: number): Promise<boolean> {
  const [agent] = await session.rows<{ visit: string | null }>(
    'UPDATE selfsame.agents SET rings = rings + 1, wanted_at = least(wanted_at, $2) WHERE name = $1 RETURNING visit',
    ...[name, dateOf(now)],
  );
  if (agent && !agent.visit) await session.setBell(name, now);
  return Boolean(agent);
}

/** After the cap has changed. */
export async function ringThosePutOff(session: Session, now: number): Promise<void> {
  const agents = await session.rows<Call>("SELECT name FROM selfsame.agents WHERE seen ? 'putOff'");
  for (const { name } of agents) await ring(session, name, now);
}

/** Takes agents that are due. Each one's bell is set for `until` in the same step, in case this worker dies. */
export async function pickUp(session: Session, worker: string, most: number, until: number): Promise<Call[]> {
  const names = await session.takeBells(most);
  if (names.length === 0) return [];
  const calls = await session.rows<Call>(
    `UPDATE selfsame.agents SET visit = $2, worker = $3, held_until = $4 WHERE name = ANY($1)
     RETURNING name, remote, visit, worker, rings, tries`,
    ...[names, randomUUID(), worker, dateOf(until)],
  );
  for (const { name } of calls) await session.setBell(name, until);
  return calls;
}

/** Keeps other workers from being sent. False if one has been already. */
export async function stayUntil(session: Session, { name, visit }: Call, until: number): Promise<boolean> {
  const kept = await session.rows(
    'UPDATE selfsame.agents SET held_until = $3 WHERE name = $1 AND visit = $2 RETURNING 1',
    ...[name, visit, dateOf(until)],
  );
  if (kept.length > 0) await session.setBell(name, until);
  return kept.length > 0;
}

/** A worker that was slow to report must not put back what a later epoch has replaced. */
export async function leave(session: Session, call: Call, standing: Standing, at: number, now: number) {
  const tries = standing.seen.putOff ? call.tries + 1 : 0;
  const [agent] = await session.rows<Call>(
    `UPDATE selfsame.agents
     SET visit = NULL, worker = NULL, held_until = NULL, error = NULL, epoch = $3, wanted_at = $4, seen = $5, tries = $6
     WHERE name = $1 AND (visit = $2 OR epoch < $3)
     RETURNING rings, (SELECT visit FROM selfsame.agents WHERE name = $1)`,
    ...[call.name, call.visit, standing.epoch, dateOf(standing.wantedAt), standing.seen, tries],
  );
  // Whoever was sent meanwhile had to stand back, and may have been sent for a reason.
  const isUndisturbed = agent?.rings === call.rings && agent.visit === call.visit;
  if (agent) await session.setBell(call.name, isUndisturbed ? at : now);
}

export async function fail(session: Session, { name, visit, rings }: Call, error: string, at: number, now: number) {
  const [agent] = await session.rows<Call>(
    `UPDATE selfsame.agents SET visit = NULL, worker = NULL, held_until = NULL, error = $3, tries = tries + 1
     WHERE name = $1 AND visit = $2 RETURNING rings`,
    ...[name, visit, error],
  );
  if (agent) await session.setBell(name, agent.rings === rings ? at : now);
}

/** Git says that another worker has it. That one sets the bell as it leaves, unless it is dead. */
export async function standBack(session: Session, call: Call, worker: string, until: number): Promise<void> {
  if (await stayUntil(session, call, until))
    await session.rows('UPDATE selfsame.agents SET worker = $2 WHERE name = $1', call.name, worker);
}
