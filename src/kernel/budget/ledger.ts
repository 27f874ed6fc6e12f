import * as z from 'zod/mini';
import { parseJson } from '../../base/files/files.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { addDays, localDate } from '../../base/time/time.ts';
import type { Files, Home } from '../home/home.ts';
import { recordsBackwards } from '../home/record-order.ts';
import type { Transaction } from '../home/transaction.ts';

export const instant = z.string().check(z.refine((text) => !Number.isNaN(Date.parse(text))));
const quantity = z.number().check(z.gte(0));
export const wakeId = z.string().check(z.regex(/^\d{8}-\d{4}-[0-9a-f]{4}$/));
const amounts = z.object({ usd: quantity, tokens: quantity, minutes: quantity, wakes: quantity });

/** Who a wake is for, which decides how much of the day's caps it may use. */
export const purpose = z.enum(['self', 'answer', 'night', 'owner']);

export const startRow = z.object({
  event: z.literal('start'),
  id: wakeId,
  at: instant,
  kind: z.string(),
  depth: z.optional(z.enum(['slice', 'whole'])),
  /** What it is about: a routine's name, a night's id, or what a critic looks at. */
  subject: z.optional(z.string()),
  /** The wake that started it, and whose reservation it spends. */
  parent: z.optional(wakeId),
  /** Set for a wake that runs beside the writer. */
  seat: z.optional(z.int().check(z.gte(1), z.lte(99))),
  /** The id of the vault in which it runs. All that it reads, says and writes stays there. */
  vault: z.optional(z.string()),
  purpose,
  /** Why it woke, in words. */
  cause: z.string(),
  engine: z.string(),
  /** Which of the home's engines, as its outages name it. */
  engineId: z.optional(z.string()),
  model: z.nullable(z.string()),
  metering: z.enum(['live', 'final', 'none']),
  /** The commit that its desk began from. */
  base: z.string(),
  reserved: amounts,
});

const workspaceState = z.object({
  branch: z.nullable(z.string()),
  head: z.nullable(z.string()),
  /** Uncommitted paths, and commits that no remote is known to have. */
  dirty: quantity,
  unpushed: quantity,
  /** Changes with those, with any branch, and with the content of what is uncommitted. */
  fingerprint: z.string(),
});

const workspaceChange = z.object({
  name: z.string(),
  before: z.nullable(workspaceState),
  after: z.nullable(workspaceState),
  changed: z.boolean(),
});

const endRow = z.object({
  event: z.literal('end'),
  id: wakeId,
  at: instant,
  outcome: z.enum(['done', 'failed', 'timeout', 'interrupted', 'limited', 'needs-login']),
  reason: z.nullable(z.string()),
  summary: z.string(),
  /** What it is known to have used. Null is unknown. */
  usage: z.object({ usd: z.nullable(quantity), tokens: z.nullable(quantity) }),
  /** What counts against the caps. */
  charged: amounts,
  landed: quantity,
  held: z.array(z.object({ id: z.string(), path: z.string(), reason: z.string() })),
  notes: z.array(z.string()),
  /** The notes that say a tool was denied or missing. */
  troubles: z.optional(z.array(z.string())),
  workspaces: z.optional(z.array(workspaceChange)),
  /** What it reached through the sandbox's proxy. */
  hosts: z.optional(z.array(z.string())),
  nextWakeAt: z.nullable(instant),
});

const undoRow = z.object({ event: z.literal('undo'), id: wakeId, at: instant });
/** A cost outside the engine. Below zero it is the owner's correction. `by` is a wake, an action's request or `owner`. */
const spendRow = z.object({
  event: z.literal('spend'),
  at: instant,
  usd: z.number(),
  what: z.string(),
  by: z.string(),
});
const row = z.discriminatedUnion('event', [startRow, endRow, undoRow, spendRow]);

export type Amounts = z.infer<typeof amounts>;
export type Purpose = z.infer<typeof purpose>;
export type StartRow = z.infer<typeof startRow>;
export type EndRow = z.infer<typeof endRow>;
export type SpendRow = z.infer<typeof spendRow>;
export type WorkspaceState = z.infer<typeof workspaceState>;
export type WorkspaceChange = z.infer<typeof workspaceChange>;
export type Usage = EndRow['usage'];
export type Metering = StartRow['metering'];

export const UNKNOWN_USAGE: Readonly<Usage> = { usd: null, tokens: null };

export interface WakeRecord {
  start: StartRow;
  end?: EndRow;
  undoneAt?: string;
}

interface Entries {
  wakes: WakeRecord[];
  spends: SpendRow[];
}

/** A shell command that took a wake's path in the writer's slot, called no model, and counts as no wake. */
export function isPlainCommand({ reserved, parent, seat }: StartRow): boolean {
  return reserved.wakes === 0 && !parent && !seat;
}

/** An answer to the owner, given beside the writer. Replies have a count of their own, so that talking cannot use up the day's wakes. */
export function isReply({ reserved, parent, seat }: StartRow): boolean {
  return reserved.wakes === 0 && !parent && Boolean(seat);
}

/** A wake's id begins with the owner's date, which names the one file of each kind that holds its records. */
export function dateOf(id: string): string {
  return `${id.slice(0, 4)}-${id.slice(4, 6)}-${id.slice(6, 8)}`;
}

/** The dates whose files may hold what a wake wrote, since it can run past midnight. */
export function datesOf({ start, end }: WakeRecord, zone: string): string[] {
  return [...new Set([dateOf(start.id), localDate(Date.parse(end?.at ?? start.at), zone)])];
}

export function dayPath(date: string): string {
  return `ledger/${date}.jsonl`;
}

export function ledgerPath(id: string): string {
  return dayPath(dateOf(id));
}

export function appendRow(tx: Transaction, entry: z.infer<typeof row>): void {
  const path = entry.event === 'spend' ? dayPath(tx.home.today()) : ledgerPath(entry.id);
  tx.append(path, `${JSON.stringify(entry)}\n`);
}

export function ledgerDates(files: Files): string[] {
  return files.list('ledger').flatMap((name) => /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? []);
}

/** One command reads today's file several times, and between those it only grows. */
const parsed = new Map<string, z.infer<typeof row> | undefined>();

function readRow(line: string): z.infer<typeof row> | undefined {
  if (parsed.size > 1000) parsed.clear();
  if (!parsed.has(line)) parsed.set(line, row.safeParse(parseJson(line)).data);
  return parsed.get(line);
}

function parseDay(text: string, path = ''): Entries & { unreadable: string[] } {
  const spends: SpendRow[] = [];
  const wakes = new Map<string, WakeRecord>();
  const unreadable: string[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const data = readRow(line);
    const wake = data && 'id' in data ? wakes.get(data.id) : undefined;
    if (data?.event === 'spend') spends.push(data);
    else if (data?.event === 'start') wakes.set(data.id, { start: data });
    else if (!data || !wake) unreadable.push(`${path} line ${index + 1}`);
    else if (data.event === 'end') wake.end = data;
    else wake.undoneAt = data.at;
  }
  return { wakes: [...wakes.values()], spends, unreadable };
}

/** One day's wakes and outside costs in order, and the lines that could not be read. */
export function readDay(files: Files, date: string): Entries & { unreadable: string[] } {
  return parseDay(files.text(dayPath(date)) ?? '', dayPath(date));
}

/** The last to have begun first, whatever the clock said. It reads no further back than the caller does. */
export function wakesBackwards(files: Files, isWanted?: (date: string) => boolean): Generator<WakeRecord> {
  return recordsBackwards(files, 'ledger', (text) => parseDay(text).wakes, isWanted);
}

export function recentWakes(files: Files, count: number): WakeRecord[] {
  const wakes: WakeRecord[] = [];
  for (const wake of wakesBackwards(files)) if (wakes.push(wake) >= count) break;
  return wakes;
}

export function wakeById(files: Files, id: string): WakeRecord | undefined {
  return wakeId.safeParse(id).success
    ? readDay(files, dateOf(id)).wakes.find((wake) => wake.start.id === id)
    : undefined;
}

/** The wakes and outside costs from an instant on, oldest first. Days that a wrong clock put in the future are left out. */
export function recordSince(home: Home, instant: string): Entries {
  const first = addDays(instant.slice(0, 10), -1);
  const last = addDays(home.today(), 1);
  const days = ledgerDates(home)
    .filter((date) => date >= first && date <= last)
    .map((date) => readDay(home, date));
  return {
    wakes: days.flatMap((day) => day.wakes).filter(({ start }) => start.at >= instant),
    spends: days.flatMap((day) => day.spends).filter(({ at }) => at >= instant),
  };
}

/** Those that were written after a commit, whatever the clock said. If this history lacks it, those after its time. */
export async function recordAfter(home: Home, { commit, at }: { commit: string; at: string }): Promise<Entries> {
  const { repository } = home;
  if (!(await repository.isAncestor(commit))) return recordSince(home, at);
  const differences = await repository.differencesBetween(commit, 'HEAD');
  const changed = await repository.withBlobs(differences.filter(({ path }) => /^ledger\/[\d-]+\.jsonl$/.test(path)));
  const days = changed.map(({ before, after }) => {
    const earlier = parseDay(`${before?.bytes ?? ''}`);
    const { wakes, spends } = parseDay(`${after?.bytes ?? ''}`);
    return { wakes: wakes.slice(earlier.wakes.length), spends: spends.slice(earlier.spends.length) };
  });
  return { wakes: days.flatMap((day) => day.wakes), spends: days.flatMap((day) => day.spends) };
}

/** What `last` may mean: not a wake that another started, nor a reply. */
function isInOwnRight(start: StartRow): boolean {
  return !start.parent && !isReply(start);
}

export function lastEnded(files: Files): EndRow | undefined {
  for (const { start, end } of wakesBackwards(files)) if (end && isInOwnRight(start)) return end;
  return undefined;
}

/** By its id, by `last`, or as the newest whose id ends in `name`. */
export function findWake(files: Files, name: string): WakeRecord {
  const exact = wakeById(files, name);
  if (exact) return exact;
  if (name.length >= 4 && !wakeId.safeParse(name).success) {
    for (const wake of wakesBackwards(files))
      if (name === 'last' ? isInOwnRight(wake.start) : wake.start.id.endsWith(name)) return wake;
  }
  throw new Refusal(`There is no wake \`${oneLine(name)}\`.`, '`selfsame log` lists them.');
}
