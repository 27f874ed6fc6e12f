import type { Feature } from '../../kernel/api/feature.ts';
import { configOperations } from './config.ts';
import { demo } from './demo.ts';
import { doctor } from './doctor.ts';
import { init } from './init.ts';
import { secretOperations } from './secrets.ts';
import { serviceOperations } from './service.ts';
import { toolOperations } from './tools.ts';

/** Makes a home, and lets the owner configure it, check it and install it as a service. */
export const setup: Feature = {
  name: 'setup',
  operations: [init, demo, ...configOperations, doctor, ...secretOperations, ...toolOperations, ...serviceOperations],
};
