// Which addresses a sandboxed program may connect to. Nothing here touches the network.
import { BlockList, isIP } from 'node:net';
import { type NetworkEntry, parseEntry } from '../settings/network-setting.ts';

export interface Target {
  /** A name in lower case, or an address without brackets. */
  host: string;
  port: number;
}

export interface AddressRules {
  /** Whether the public internet may be reached. */
  isOpen: boolean;
  /** What may be reached, public or not. */
  listed: NetworkEntry[];
  /** This machine's addresses and its neighbours', as ranges. They may look public, and are not. */
  local: string[];
}

const family = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function rangesOf(entries: NetworkEntry[]): BlockList {
  const ranges = new BlockList();
  for (const { host, bits } of entries) ranges.addSubnet(host, bits ?? (isIP(host) === 6 ? 128 : 32), family(host));
  return ranges;
}

export function parseEntries(texts: string[]): NetworkEntry[] {
  return texts.flatMap((text) => parseEntry(text) ?? []);
}

const PRIVATE_IPV4 = [
  '0.0.0.0/8', // This machine
  '10.0.0.0/8',
  '100.64.0.0/10', // Carriers and Tailscale
  '127.0.0.0/8',
  '168.63.129.16/32', // Azure's service for its own machines
  '169.254.0.0/16', // Link-local, with the clouds' metadata services
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3', // Multicast, reserved and broadcast
];

/** The IPv6 range that leads to an IPv4 range through a NAT64 gateway. */
const throughNat64 = ({ host, bits = 32 }: NetworkEntry) => ({ host: `64:ff9b::${host}`, bits: 96 + bits });

/** Teredo and 6to4 wrap an IPv4 address of any kind. */
const privateRanges = () =>
  rangesOf([
    ...parseEntries([...PRIVATE_IPV4, '2001::/32', '2002::/16']),
    ...parseEntries(PRIVATE_IPV4).map(throughNat64),
  ]);

/** Every address that is routed on the internet. A BlockList matches `::ffff:10.0.0.1` by its IPv4 rules. */
const routedRanges = () => rangesOf(parseEntries(['0.0.0.0/0', '2000::/3', '64:ff9b::/96']));

/** Built at the first use, since parsing an IPv6 address compiles a large pattern, which few commands need. */
let fixed: { routed: BlockList; private: BlockList } | undefined;

export function isPublic(address: string, local: string[] = []): boolean {
  const isIn = (ranges: BlockList) => ranges.check(address, family(address));
  fixed ??= { routed: routedRanges(), private: privateRanges() };
  return isIn(fixed.routed) && !isIn(fixed.private) && !isIn(rangesOf(parseEntries(local)));
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

/** `*.example.com` is any host under that one, and one name for the loopback is as good as another. */
export function isListed(listed: NetworkEntry[], { host, port }: Target): boolean {
  const usualLoopback = ['localhost', '127.0.0.1', '::1'];
  return listed.some((entry) => {
    if (entry.port !== undefined && entry.port !== port) return false;
    if (usualLoopback.includes(entry.host) && usualLoopback.includes(host)) return true;
    if (isIP(entry.host)) return isIP(host) > 0 && rangesOf([entry]).check(host, family(host));
    return entry.host.startsWith('*.') ? host.endsWith(entry.host.slice(1)) : host === entry.host;
  });
}

/** Of the addresses that a target's name has, those that may be used. A listed name may lead anywhere. */
export function allowedAddresses(
  { isOpen, listed, local }: AddressRules,
  target: Target,
  addresses: string[],
): string[] {
  if (isListed(listed, target)) return addresses;
  return addresses.filter((host) => isListed(listed, { ...target, host }) || (isOpen && isPublic(host, local)));
}

const USUAL_PORTS: Record<string, number> = { 'https:': 443, 'wss:': 443, 'ssh:': 22, 'git:': 9418 };

export function targetOf(address: string | undefined): Target | undefined {
  const url = URL.parse(address ?? '');
  if (!url?.hostname) return undefined;
  const host = url.hostname.toLowerCase().replace(/^\[|[\].]$/g, '');
  return { host, port: Number(url.port) || (USUAL_PORTS[url.protocol] ?? 80) };
}

/** As `sandbox.network` would list it. */
export function formatTarget({ host, port }: Target): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

/** `host:port` for each of these words that is a URL. */
export function hostsOf(...addresses: (string | undefined)[]): string[] {
  return addresses.flatMap((address) => targetOf(address) ?? []).map(formatTarget);
}
