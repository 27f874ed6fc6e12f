// The briefing section that says how this home's sandbox differs from the default one, which the wake's prompt
// describes.

import { nameSome, oneLine } from '../../base/text/text.ts';
import type { Section } from '../../kernel/api/section.ts';
import type { Home } from '../../kernel/home/home.ts';
import { grantedPaths } from '../../kernel/sandbox/policy.ts';
import { type Network, OPEN } from '../../kernel/settings/network-setting.ts';

const MOST_NAMED = 40;

const named = (items: string[]) =>
  nameSome(
    items.map((item) => oneLine(item, 200)),
    MOST_NAMED,
  );

function describeNetwork(network: Network): string[] {
  if (network === OPEN) return [];
  if (network === 'unrestricted') return ["You have this machine's whole network, its local services included."];
  if (network.length === 0) return ['You have no network.'];
  const hosts = network.filter((entry) => entry !== OPEN);
  if (!network.includes(OPEN)) return [`You can reach only: ${named(hosts)}.`];
  return hosts.length > 0 ? [`Besides the public internet, you can reach: ${named(hosts)}.`] : [];
}

function differences(home: Home): string[] {
  const { settings } = home;
  if (settings['sandbox.mode'] === 'off')
    return [
      "It is off, so the owner's files and this machine's network are within reach. Touch only what your work needs.",
    ];
  // A path that does not exist, or that no setting may open, is not shown to the wake either.
  const readable = grantedPaths(home, settings['sandbox.read']);
  const writable = grantedPaths(home, settings['sandbox.write']);
  return [
    ...(readable.length > 0 ? [`You can also read: ${named(readable)}.`] : []),
    ...(writable.length > 0
      ? [
          `You can also write: ${named(writable)}. What you change there takes effect at once, and no undo takes it back.`,
        ]
      : []),
    ...describeNetwork(settings['sandbox.network']),
  ];
}

export const sandboxSection: Section = {
  name: 'sandbox',
  order: 70,
  required: false,
  build({ home }) {
    const lines = differences(home).map((line) => `- ${line}`);
    return lines.length > 0 ? { text: `# Your sandbox\n\n${lines.join('\n')}` } : undefined;
  },
};
