// What the homes of one daemon share if they have the same login: a day's budget, and what is known of its usage limit.
// Both are read from the homes' own records, so a restart loses nothing.

import { Refusal } from '../../base/text/refusal.ts';
import { addDays, instantOf, iso, localDate } from '../../base/time/time.ts';
import { allEngines } from '../../engines/registry.ts';
import type { Engine } from '../../kernel/api/engine.ts';
import type { PendingLaunch, Permit } from '../../kernel/api/shared-caps.ts';
import { type EndRow, recordSince } from '../../kernel/budget/ledger.ts';
import { describeShare, fitSharedCaps, hasCap, type Share, type SharedCaps } from '../../kernel/budget/shared-caps.ts';
import { tally } from '../../kernel/budget/spending.ts';
import { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { isInForce, replaceOutage } from '../../kernel/records/outages.ts';
import { loadSchedule, type Outage, readSchedule, writeSchedule } from '../../kernel/records/schedule.ts';

function limitOf(home: Home, engine: Engine): Outage | undefined {
  const outage = readSchedule(home)?.outages?.find((each) => each.engine === engine.id);
  return outage?.kind === 'limited' && isInForce(outage, home.now()) ? outage : undefined;
}

/** Swallows an error, since one home that cannot be read or written must not stop the others. */
async function unlessBroken(work: () => Promise<unknown>): Promise<void> {
  await work().catch(() => {});
}

/**
 * The daily caps and the vendor's usage limit that the homes of one daemon have in common, for each login. The kernel
 * calls `admit` before every launch, through `SHARED_CAPS`. When one home meets a usage limit or finds it lifted, this
 * class writes that into the schedules of the others.
 */
export class SharedLimits {
  /**
   * By root. These are separate `Home` objects, so that reading one never reloads the settings under a running wake.
   */
  readonly #homes = new Map<string, Home>();
  /** By root and id: the wakes that were admitted and are not over. Their ledgers may not have them yet. */
  readonly #running = new Map<string, { login: string; held: Share }>();
  readonly #refusals = new Map<string, string>();
  readonly #caps: SharedCaps;
  readonly #zone: string;
  #limitsMet = 0;

  constructor(caps: SharedCaps, zone: string) {
    this.#caps = caps;
    this.#zone = zone;
  }

  /** Adds homes: their spending counts from now on, and every home is told of the usage limits that the others know. */
  async join(homes: Home[]): Promise<void> {
    for (const { root, runtime } of homes) this.#homes.set(root, new Home(root, runtime));
    for (const each of this.#homes.values())
      await unlessBroken(async () => {
        for (const engine of allEngines(each)) if (limitOf(each, engine)) await this.#shareLimit(each, engine);
      });
  }

  /** Why this home's last launch was refused, if it was. */
  refusalOf(home: Home): string | undefined {
    return this.#refusals.get(home.root);
  }

  #chargesOf(home: Home, login: string, since: number): Share[] {
    try {
      home.reload();
      const logins = new Map(allEngines(home).map((engine) => [engine.id, engine.billingId()]));
      // A wake on an engine that has since been replaced may have been on any login.
      return recordSince(home, iso(since))
        .wakes.filter(({ start }) => !this.#running.has(`${home.root} ${start.id}`))
        .filter(({ start }) => (logins.get(start.engineId ?? '') ?? login) === login)
        .map((wake) => tally([wake], []).charged);
    } catch {
      return [];
    }
  }

  #used(login: string, since: number): Share {
    const all = [
      ...[...this.#homes.values()].flatMap((home) => this.#chargesOf(home, login, since)),
      ...[...this.#running.values()].flatMap((each) => (each.login === login ? each.held : [])),
    ];
    const sum = (name: keyof Share) => all.reduce((total, each) => total + each[name], 0);
    return { usd: sum('usd'), wakes: sum('wakes') };
  }

  /**
   * Copies what `from` knows of the engine's usage limit to every other home with the same login and model. Vendors
   * limit each model separately.
   */
  async #shareLimit(from: Home, engine: Engine): Promise<void> {
    const limit = limitOf(from, engine);
    const login = engine.billingId();
    const isNews = (home: Home, other: Engine) =>
      other.model === engine.model &&
      other.billingId() === login &&
      (limit ? (limitOf(home, other)?.until ?? '') < limit.until : limitOf(home, other));
    for (const home of [...this.#homes.values()].filter(({ root }) => root !== from.root))
      await unlessBroken(async () => {
        home.reload();
        const told = allEngines(home).filter((other) => isNews(home, other));
        if (told.length === 0) return;
        await transact(home, async (tx) => {
          const schedule = await loadSchedule(tx);
          const outages = told.reduce(
            (all, { id }) => replaceOutage(all, id, limit && { ...limit, engine: id }),
            schedule.outages ?? [],
          );
          writeSchedule(tx, { ...schedule, outages });
          await tx.commit(`Another home found this login ${limit ? 'at its usage limit' : 'working'}`, 'selfsame');
        });
      });
  }

  readonly admit = async (home: Home, launch: PendingLaunch): Promise<Permit> => {
    const { id, engine, isFree } = launch;
    const login = engine.billingId();
    const today = localDate(home.now(), this.#zone);
    const key = `${home.root} ${id}`;
    const used = hasCap(this.#caps) ? this.#used(login, instantOf(today, 0, this.#zone)) : { usd: 0, wakes: 0 };
    const room = fitSharedCaps(this.#caps, used, launch);
    if (!room) {
      const refusal = `The day's shared cap is reached: ${describeShare(used, this.#caps)} for the homes on this login.`;
      this.#refusals.set(home.root, refusal);
      const midnight = home.when(instantOf(addDays(today, 1), 0, this.#zone)).slice(0, 16);
      throw new Refusal(refusal, `There is room again at ${midnight}, or if a running wake leaves some.`);
    }
    this.#refusals.delete(home.root);
    this.#running.set(key, { login, held: room.held });
    const metBefore = this.#limitsMet;
    const settle = async (end?: EndRow) => {
      this.#running.delete(key);
      if (end?.outcome === 'limited') this.#limitsMet++;
      // A wake that was already running when another met a limit is no evidence that the limit has lifted.
      const isLifted = end?.outcome === 'done' && !isFree && this.#limitsMet === metBefore;
      if (end?.outcome === 'limited' || isLifted) await this.#shareLimit(home, engine);
    };
    return { granted: room.granted, settle, cancel: settle };
  };
}
