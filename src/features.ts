import { agenda } from './agenda/feature.ts';
import { bifrost } from './bifrost/feature.ts';
import { buds } from './buds/feature.ts';
import { chatting } from './chat/feature.ts';
import { configOperations } from './commands/config.ts';
import { demo } from './commands/demo.ts';
import { doctor } from './commands/doctor.ts';
import { heldChanges } from './commands/held.ts';
import { init } from './commands/init.ts';
import { recordOperations } from './commands/records.ts';
import { secretOperations } from './commands/secrets.ts';
import { serviceOperations } from './commands/service.ts';
import { spending } from './commands/spending.ts';
import { status } from './commands/status.ts';
import { toolOperations } from './commands/tools.ts';
import { wakingOperations } from './commands/waking.ts';
import { connecting } from './connect/feature.ts';
import { critics } from './critic/feature.ts';
import { drills } from './drill/feature.ts';
import { fleet } from './fleet/feature.ts';
import { withOrders } from './fleet/ordering.ts';
import { afterEveryTransaction } from './home/transaction.ts';
import { importing } from './import/feature.ts';
import { keeping } from './keeper/feature.ts';
import { lives } from './life/feature.ts';
import { memory } from './memory/feature.ts';
import { nights } from './night/feature.ts';
import { owner } from './owner/feature.ts';
import { ritual } from './ritual/feature.ts';
import { watchlist } from './ritual/watchlist.ts';
import { routines } from './routines/feature.ts';
import { addAlertChannel } from './schedule/alerts.ts';
import { simulate } from './simulate/operation.ts';
import { tasks } from './tasks/feature.ts';
import { telegram } from './telegram/feature.ts';
import { vaults } from './vault/feature.ts';
import type { Feature } from './wake/feature.ts';
import { wakeTools } from './wake/tools.ts';
import { walls } from './walls/feature.ts';
import { dashboard } from './web/feature.ts';
import { work } from './work/feature.ts';

/** Everything that selfsame is made of, in the order of `--help`. */
export const FEATURES: Feature[] = withOrders([
  { operations: [init, demo, status, ...wakingOperations] },
  owner,
  agenda,
  chatting,
  telegram,
  ritual,
  watchlist,
  tasks,
  memory,
  lives,
  nights,
  walls,
  routines,
  critics,
  keeping,
  buds,
  bifrost,
  vaults,
  fleet,
  connecting,
  importing,
  work,
  { operations: [...secretOperations, ...toolOperations, ...recordOperations, spending] },
  heldChanges,
  dashboard,
  { operations: [...configOperations, doctor, ...serviceOperations, simulate] },
  drills,
  wakeTools,
]);

for (const { mirror, alertChannel } of FEATURES) {
  if (mirror) afterEveryTransaction(mirror);
  if (alertChannel) addAlertChannel(alertChannel);
}
