import { FEATURES } from '../features.ts';
import { runCommandLine } from './command-line.ts';

runCommandLine(FEATURES);
