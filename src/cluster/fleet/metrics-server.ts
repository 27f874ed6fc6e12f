import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { formatMetrics, type Metric, PROMETHEUS_TYPE } from '../../base/text/prometheus.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { errorCode, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Database } from './database.ts';
import { metricsOf, readOverview } from './overview.ts';
import type { Worker } from './worker.ts';

/** The endpoint needs no token, so the database is asked this often at most. */
const FRESH = SECOND;

/** Serves `/metrics` at `[HOST:]PORT`: the whole fleet's, and this worker's own. */
export async function serveMetrics(address: string, database: Database, worker: Worker): Promise<Server> {
  const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (!port || Number(port) >= 2 ** 16)
    throw new Refusal(`\`metrics\` must be PORT or HOST:PORT, not \`${oneLine(address, 40)}\`.`, undefined, 'usage');
  let last: { at: number; fleet: Promise<Metric[] | undefined> } | undefined;
  const server = createServer(async (request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('There is only /metrics.\n');
    if (!last || performance.now() - last.at > FRESH) {
      const overview = database.transaction((session) => readOverview(session, Date.now()));
      last = { at: performance.now(), fleet: overview.then(metricsOf, () => undefined) };
    }
    const fleet = await last.fleet;
    const own: Metric[] = [
      { name: 'selfsame_fleet_database_up', help: 'Whether it can be used.', samples: [{ value: Boolean(fleet) }] },
      {
        name: 'selfsame_worker_visits_total',
        help: "How this worker's visits have ended.",
        type: 'counter',
        samples: Object.entries(worker.results).map(([result, value]) => ({ value, labels: { result } })),
      },
    ];
    response.writeHead(200, { 'Content-Type': PROMETHEUS_TYPE }).end(formatMetrics([...own, ...(fleet ?? [])]));
  });
  await once(server.listen(Number(port), host), 'listening').catch((error) => {
    throw new Refusal(`The metrics cannot be served at ${host}:${port} (${errorCode(error)}).`);
  });
  return server;
}
