import type { JobContext } from '../../kernel/api/schedule.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';

/**
 * Work that runs beside the daemon's loop until the signal aborts, such as a bot or a server. A service that returns or
 * throws is started again.
 */
export const SERVICES = new ExtensionPoint<(context: JobContext) => Promise<void>>('serving');
