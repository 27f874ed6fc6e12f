import type { Home } from '../home/home.ts';
import { hostsOf } from './addresses.ts';
import { fromFootprints } from './footprints.ts';

/** Whether this is a well-known server of models. A program that selfsame does not know may use any engine's as its own. */
export function isModelServer(home: Home, host: string): boolean {
  return fromFootprints(home, 'modelServers').some((pattern) => pattern.test(host));
}

/** The servers that the owner's variables point an engine at. */
export function serversIn(home: Home, variables: Record<string, string>): string[] {
  const patterns = fromFootprints(home, 'serverVariables');
  const named = Object.entries(variables).filter(([name]) => patterns.some((pattern) => pattern.test(name)));
  return hostsOf(...named.map(([, address]) => (address.includes('://') ? address : `http://${address}`)));
}
