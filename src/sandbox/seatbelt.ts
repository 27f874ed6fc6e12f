import { isInside } from '../home/files.ts';
import { packageRoot } from '../home/runtime.ts';
import { shellQuote } from '../home/text.ts';
import { isLoopback } from './addresses.ts';
import type { Place } from './places.ts';
import type { Policy } from './policy.ts';

const DEVICES = ['/dev/null', '/dev/zero', '/dev/tty', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/dtracehelper'];

/** The library's open network includes every local socket. These rules open the internet and name lookups alone. */
const INTERNET = [
  '(allow network-outbound (remote ip "*:*"))',
  '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
];
const NETWORK_HEADING = '\n; Network\n';

/** Seatbelt has no network of its own to give, so a wake's own server can use only the ports that the owner has listed. */
function networkRules(network: Policy['network']): string[] {
  if (typeof network === 'string') return network === 'unrestricted' ? INTERNET : [];
  const listed = network.direct.filter(({ host }) => isLoopback(host)).map(({ port }) => port || '*');
  return [
    `(allow network-outbound (remote ip "localhost:${network.proxy}"))`,
    ...listed.flatMap((port) => [
      `(allow network-outbound (remote ip "localhost:${port}"))`,
      `(allow network-bind network-inbound (local ip "*:${port}"))`,
    ]),
  ];
}

/**
 * The words to put before a command on macOS. The library's own entry point keeps one policy for the whole process,
 * and a wake and its action need different ones. So the function under it is called directly, which is why
 * package.json pins this package exactly.
 */
export async function seatbeltPrefix({ places, temporary, sockets, network }: Policy): Promise<string[]> {
  const library = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
  const paths = (...access: Place['access'][]) =>
    places.filter((place) => access.includes(place.access)).map(({ path }) => path);
  const writable = [temporary, ...paths('write')];
  const here = process.cwd();
  let wrapped: string;
  // It forbids git's hooks folder anywhere under the current one, which would stop `git clone` in a workspace.
  process.chdir(packageRoot);
  try {
    wrapped = library.wrapCommandWithSandboxMacOS({
      command: `export TMPDIR=${shellQuote(temporary)}; exec "$@"`,
      binShell: '/bin/sh',
      readConfig: {
        denyOnly: [],
        literalDenyOnly: paths('hide'),
        literalAllowWithinDeny: [temporary, ...paths('read', 'write', 'link')],
      },
      writeConfig: {
        allowOnly: DEVICES,
        literalAllowOnly: writable,
        denyWithinAllow: [],
        literalDenyWithinAllow: paths('read', 'hide').filter((path) => writable.some((open) => isInside(path, open))),
      },
      needsNetworkRestriction: true,
      allowLocalBinding: network === 'unrestricted',
      allowUnixSockets: [temporary, ...sockets],
      allowGitConfig: true,
      allowPty: true,
      // Go programs such as gh need it to check a certificate.
      enableWeakerNetworkIsolation: true,
    });
  } finally {
    process.chdir(here);
  }
  wrapped = wrapped.replace(NETWORK_HEADING, `${NETWORK_HEADING}${networkRules(network).join('\n')}\n`);
  return ['/bin/sh', '-c', `exec /usr/bin/${wrapped} sh "$@"`, 'sh'];
}
