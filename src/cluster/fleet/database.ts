// The connection to PostgreSQL. Nothing else loads `pg` or `pg-boss`, and this does only when a fleet's command runs.
import type { Pool, PoolClient } from 'pg';
import type { PgBoss } from 'pg-boss';
import { SECOND } from '../../base/text/quantity.ts';
import { errorCode, explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Runtime } from '../../kernel/home/home.ts';

export const DATABASE_URL = 'SELFSAME_DATABASE_URL';
const VERSION = 1;
const QUEUE = 'wake';
const PATIENCE = 10 * SECOND;
const DEADLOCK = '40P01';
const NO_SUCH_TABLE = ['42P01', '3F000'];

const SCHEMA = `
  CREATE SCHEMA selfsame;
  CREATE TABLE selfsame.fleet (version int NOT NULL, usd float8, wakes float8);
  INSERT INTO selfsame.fleet (version) VALUES (${VERSION});
  CREATE TABLE selfsame.agents (
    name text PRIMARY KEY, remote text NOT NULL, epoch int NOT NULL, rings int NOT NULL DEFAULT 0,
    visit text, worker text, held_until timestamptz, tries int NOT NULL DEFAULT 0, error text,
    wanted_at timestamptz, seen jsonb NOT NULL);
  CREATE TABLE selfsame.charges (
    day date, agent text, id text, usd numeric NOT NULL, wakes int NOT NULL, outcome text, PRIMARY KEY (day, agent, id));
  CREATE TABLE selfsame.days (day date PRIMARY KEY, usd numeric NOT NULL, wakes int NOT NULL);
  CREATE TABLE selfsame.workers (name text PRIMARY KEY, at_once int NOT NULL, seen_at timestamptz NOT NULL)`;

/** One database transaction, for both the fleet's tables and the queue of timer jobs. */
export class Session {
  readonly #client: PoolClient;
  readonly #boss: PgBoss;
  readonly #now: () => number;
  readonly #db = { executeSql: (text: string, values?: unknown[]) => this.#client.query(text, values) };

  constructor(client: PoolClient, boss: PgBoss, now: () => number) {
    this.#client = client;
    this.#boss = boss;
    this.#now = now;
  }

  async rows<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#client.query(text, values)).rows;
  }

  /** Creates or moves an agent's timer job. Each agent has one, which only says when a worker should next visit it. */
  async setTimerJob(name: string, at: number): Promise<void> {
    // Given as a delay, since the job fires by the database's clock, which need not agree with this machine's.
    const startAfter = Math.max(0, Math.ceil(at - this.#now())) / SECOND;
    await this.#boss.upsert(QUEUE, { name }, { singletonKey: name, startAfter, db: this.#db });
  }

  /**
   * Removes timer jobs that are due, and returns their agents' names. No job is left active, so none has to time out.
   */
  async takeDueTimerJobs(most: number): Promise<string[]> {
    const jobs = await this.#boss.fetch<{ name: string }>(QUEUE, { batchSize: most, db: this.#db });
    const ids = jobs.map(({ id }) => id);
    if (ids.length > 0) await this.#boss.deleteJob(QUEUE, ids, { db: this.#db });
    return jobs.map(({ data }) => data.name);
  }
}

async function loadDrivers() {
  try {
    const [pg, boss] = await Promise.all([import('pg'), import('pg-boss')]);
    return { Pool: pg.default.Pool, PgBoss: boss.PgBoss };
  } catch (error) {
    if (errorCode(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new Refusal(
      'A fleet needs the optional packages pg and pg-boss, and they are not installed.',
      'Install selfsame again on Node 22.18 or later, without --omit=optional.',
    );
  }
}

/**
 * The fleet's PostgreSQL database, which schedules visits and enforces the shared cap. Git, and not the database,
 * decides who may write a home.
 */
export class Database {
  /** The host and the database's name, without the password. */
  readonly name: string;
  readonly #pool: Pool;
  readonly #Boss: typeof PgBoss;
  readonly #now: () => number;
  #boss: Promise<PgBoss> | undefined;

  private constructor(name: string, pool: Pool, Boss: typeof PgBoss, now: () => number) {
    this.name = name;
    this.#pool = pool;
    this.#Boss = Boss;
    this.#now = now;
  }

  /** Checks the URL. The connection is made at the first transaction, and again whenever it has dropped. */
  static async open({ env, now }: Runtime): Promise<Database> {
    const connectionString = env[DATABASE_URL] ?? '';
    const example = 'It looks like postgres://USER:PASSWORD@HOST/DATABASE.';
    if (!connectionString) throw new Refusal(`A fleet needs PostgreSQL, and ${DATABASE_URL} is not set.`, example);
    const url =
      /^postgres(ql)?:\/\//.test(connectionString) && URL.parse(connectionString.replace('@/', '@localhost/'));
    if (!url) throw new Refusal(`${DATABASE_URL} is not a PostgreSQL URL.`, example);
    // The rest of the password would be taken for the database's name, and shown.
    if (`${url.pathname}${url.hash}`.includes('@'))
      throw new Refusal(`${DATABASE_URL} has a / or # in its password.`, 'Write those as %2F and %23.');
    const { Pool, PgBoss } = await loadDrivers();
    const pool = new Pool({
      connectionString,
      application_name: 'selfsame',
      max: 4,
      connectionTimeoutMillis: PATIENCE,
      query_timeout: 2 * PATIENCE,
    });
    // A connection that drops says so here as well as to whoever is using it.
    pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
    return new Database(url.host + url.pathname, pool, PgBoss, now);
  }

  async #inTransaction<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect();
    try {
      // A worker that freezes in here must not keep the cap's lock from the others.
      await client.query(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = ${PATIENCE / 2}`);
      const result = await work(client);
      await client.query('COMMIT');
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #prepare(): Promise<PgBoss> {
    await this.#inTransaction(async (client) => {
      await client.query("SELECT pg_advisory_xact_lock(hashtext('selfsame'))");
      const { rows } = await client.query("SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = 'selfsame'");
      if (rows.length === 0) await client.query(SCHEMA);
      const version = (await client.query('SELECT version FROM selfsame.fleet')).rows[0]?.version;
      if (version > VERSION)
        throw new Refusal(
          `The fleet's tables have version ${version}, and this selfsame knows up to ${VERSION}. Nothing was written.`,
          'Upgrade selfsame.',
        );
    });
    const db = { executeSql: (text: string, values?: unknown[]) => this.#pool.query(text, values) };
    const boss = new this.#Boss({ db, schema: 'selfsame_queue', supervise: false, schedule: false });
    try {
      await boss.on('error', () => {}).start();
      await boss.createQueue(QUEUE, { policy: 'short' });
      return boss;
    } catch (error) {
      await boss.stop({ graceful: false }).catch(() => {});
      throw error;
    }
  }

  async #forget(): Promise<void> {
    const boss = this.#boss;
    this.#boss = undefined;
    await boss?.then((each) => each.stop({ graceful: false })).catch(() => {});
  }

  /** Runs `work` in one transaction. Any database error becomes a refusal that names the database. */
  async transaction<T>(work: (session: Session) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      let boss: PgBoss | undefined;
      try {
        this.#boss ??= this.#prepare();
        boss = await this.#boss;
        return await this.#inTransaction((client) => work(new Session(client, boss as PgBoss, this.#now)));
      } catch (error) {
        const code = errorCode(error) ?? '';
        // The database may have been replaced by an empty one.
        if (!boss || NO_SUCH_TABLE.includes(code)) await this.#forget();
        if (error instanceof Refusal) throw error;
        if (tries < 3 && [DEADLOCK, ...NO_SUCH_TABLE].includes(code)) continue;
        throw new Refusal(
          `The fleet's database, ${this.name}, cannot be used: ${oneLine(explain(error) || code, 200)}.`,
        );
      }
    }
  }

  async close(): Promise<void> {
    await this.#forget();
    await this.#pool.end();
  }
}

export async function withDatabase<T>(runtime: Runtime, work: (database: Database) => Promise<T>): Promise<T> {
  const database = await Database.open(runtime);
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}

/** For a command that needs one transaction. */
export function inDatabase<T>(runtime: Runtime, work: (session: Session, now: number) => Promise<T>): Promise<T> {
  return withDatabase(runtime, (database) => database.transaction((session) => work(session, runtime.now())));
}
