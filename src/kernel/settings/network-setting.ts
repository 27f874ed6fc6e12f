// The value of `sandbox.network`.
import { isIP } from 'node:net';
import { listOf, type SettingType, scalar } from './types.ts';

/** The public internet. It may stand alone or in a list. */
export const OPEN = 'open';

/** `unrestricted` is this machine's own network, with no filter. An empty list is `off`. */
export type Network = typeof OPEN | 'unrestricted' | string[];

/** One entry of a list: a name, `*.` and a name, an address or a range, and perhaps one port. */
export interface NetworkEntry {
  host: string;
  /** The length of a range's prefix. */
  bits?: number;
  port?: number;
}

const NAME = /^(\*\.)?[a-z0-9]([\w.-]*[a-z0-9])?$/;

export function parseEntry(text: string): NetworkEntry | undefined {
  if (isIP(text)) return { host: text };
  const [, network = '', bits] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
  if (bits)
    return isIP(network) && Number(bits) <= (isIP(network) === 4 ? 32 : 128)
      ? { host: network, bits: Number(bits) }
      : undefined;
  const [, inBrackets, name = '', port] = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(text) ?? [];
  if (inBrackets ? isIP(inBrackets) !== 6 : !NAME.test(name)) return undefined;
  if (Number(port) > 65_535) return undefined;
  return { host: inBrackets ?? name, ...(port && { port: Number(port) }) };
}

const entries = listOf(scalar('a host', (text) => (parseEntry(text.toLowerCase()) ? text.toLowerCase() : undefined)));

export const network: SettingType<Network> = {
  expected: 'open, off, unrestricted, or a list such as [open, "localhost:5432", nas.lan, 10.1.0.0/16]',
  read(value) {
    if (Array.isArray(value)) return value.includes('unrestricted') ? undefined : entries.read(value);
    const word = String(value).toLowerCase();
    if ([OPEN, 'on', 'true', 'yes'].includes(word)) return OPEN;
    if (['off', 'none', 'false', 'no'].includes(word)) return [];
    if (word === 'unrestricted') return word;
    // A mistyped word is not a host.
    return /[.:]/.test(word) ? entries.read(value) : undefined;
  },
};
