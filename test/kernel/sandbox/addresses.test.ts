import { describe, expect, test } from 'vitest';
import { allowedAddresses, isPublic, parseEntries, targetOf } from '../../../src/kernel/sandbox/addresses.ts';
import { ownersProxy } from '../../../src/kernel/sandbox/routes.ts';
import { network } from '../../../src/kernel/settings/network-setting.ts';

// Nothing here opens a connection.
const list = (text) => text.trim().split(/\s+/);
const allowed = (addresses, { host = 'example.test', port = 443, listed = [], isOpen = true, local = [] } = {}) =>
  allowedAddresses({ isOpen, listed: parseEntries(listed), local }, { host, port }, addresses);

test('this machine, private ranges and link-local addresses are not public, however they are written', () => {
  const closed = list(`
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.100.100.200
    168.63.129.16 224.0.0.251 255.255.255.255 :: ::1 fe80::1 fc00::1 fd00:ec2::254 ff02::1 ::ffff:127.0.0.1
    ::ffff:a00:1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: ::127.0.0.1`);
  expect(closed.filter((address) => isPublic(address))).toEqual([]);
  const open = list('1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.1 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::1.1.1.1');
  expect(open.filter((address) => !isPublic(address))).toEqual([]);
});

test("a machine's own public address and its IPv6 neighbours are not the internet", () => {
  const local = ['203.0.113.5', '2001:db8:1::5/64'];
  const addresses = ['203.0.113.5', '203.0.113.6', '2001:db8:1::9', '2001:db8:2::9'];
  expect(allowed(addresses, { local })).toEqual(['203.0.113.6', '2001:db8:2::9']);
});

test('a number in a URL is judged as the address that it means', () => {
  const urls = list('http://2130706433/ http://0x7f.1/ http://0177.0.0.1/ http://127.1/');
  expect(new Set(urls.map((url) => targetOf(url).host))).toEqual(new Set(['127.0.0.1']));
});

describe('a name is judged by its addresses', () => {
  test('and only the public ones are used', () => {
    expect(allowed(['10.0.0.1', '203.0.113.1', '::1'])).toEqual(['203.0.113.1']);
  });

  test.each([
    ['example.test', true],
    ['example.test:443', true],
    ['example.test:80', false],
    ['*.test', true],
    ['*.example.test', false],
    ['ample.test', false],
    ['10.0.0.1', true],
    ['10.0.0.1:8080', false],
    ['10.0.0.0/24', true],
    ['10.0.1.0/24', false],
  ])('unless the owner lists it: %s', (entry, isAllowed) => {
    expect(allowed(['10.0.0.1'], { listed: [entry] })).toEqual(isAllowed ? ['10.0.0.1'] : []);
  });

  test('and a closed list allows no other public one', () => {
    expect(allowed(['203.0.113.1'], { isOpen: false, listed: ['other.test'] })).toEqual([]);
  });
});

test('a listed port of the loopback opens that port under each of its names, and no other port', () => {
  const listed = ['localhost:5432'];
  expect(allowed(['127.0.0.1'], { host: '127.0.0.1', port: 5432, listed })).toEqual(['127.0.0.1']);
  expect(allowed(['127.0.0.1'], { host: 'localhost', port: 6379, listed })).toEqual([]);
});

test('sandbox.network takes words and lists, and refuses what it would misread', () => {
  expect(['open', 'Off', 'unrestricted', 'NAS.lan'].map(network.read)).toEqual([
    'open',
    [],
    'unrestricted',
    ['nas.lan'],
  ]);
  const sound = ['open', 'localhost:5432', '[fd00::1]:80', '10.1.0.0/16', '*.example.com'];
  expect(network.read(sound)).toEqual(sound);
  const unsound = ['opne', ['unrestricted'], ['10.0.0.0/33'], ['a.test:70000'], ['https://a.test'], ['a b']];
  expect(unsound.filter((value) => network.read(value) !== undefined)).toEqual([]);
});

test("the owner's proxy is used as their own programs would use it", () => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '.corp.test, 10.0.0.0/8' };
  const via = (host, isPlainHttp = false) => ownersProxy(env, { host, port: 443 }, isPlainHttp)?.host;
  expect(via('example.test')).toBe('proxy.test:3128');
  const direct = [
    via('example.test', true),
    ...list('corp.test git.corp.test 10.2.3.4 localhost').map((host) => via(host)),
  ];
  expect(direct.filter(Boolean)).toEqual([]);
});
