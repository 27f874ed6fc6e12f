// An example feature: the owner lists phrases to avoid, each wake is told of them, and the gate holds work that adds one.
import { blobText } from '../../src/base/git/blob.ts';
import { plural } from '../../src/base/text/quantity.ts';
import type { Feature, StatusCard } from '../../src/kernel/api/feature.ts';
import { operation } from '../../src/kernel/api/operation.ts';
import type { Section } from '../../src/kernel/api/section.ts';
import type { Rule } from '../../src/kernel/gate/rules.ts';
import type { Home } from '../../src/kernel/home/home.ts';
import { foldPath } from '../../src/kernel/home/places.ts';
import { STYLE_SETTINGS } from './settings.ts';

function avoidedIn(home: Home, text: string): string[] {
  const lower = text.toLowerCase();
  return home.settings['style.avoid'].filter((phrase) => lower.includes(phrase.toLowerCase()));
}

const quoted = (phrases: string[]) => phrases.map((phrase) => `"${phrase}"`).join(', ');

const section: Section = {
  name: 'style',
  order: 50,
  required: true,
  build({ settings }) {
    const phrases = settings['style.avoid'];
    if (phrases.length === 0) return '';
    return `# Style\n\nA file in creations/ does not land if you add one of these phrases to it: ${quoted(phrases)}.`;
  },
};

/** A phrase that the file already had is not this wake's doing, and an undo only puts back what was there. */
const addsNoAvoidedPhrase: Rule = ({ path, before, after, isUndo }, home) => {
  if (isUndo || !foldPath(path).startsWith('creations/')) return undefined;
  const old = avoidedIn(home, blobText(before));
  const added = avoidedIn(home, blobText(after)).filter((phrase) => !old.includes(phrase));
  return added.length > 0 ? `it adds ${quoted(added)}, which style.avoid forbids` : undefined;
};

function status({ settings }: Home): StatusCard {
  const phrases = settings['style.avoid'];
  return {
    data: { avoidedPhrases: phrases },
    lines: phrases.length > 0 ? [['Style', `${plural(phrases.length, 'phrase')} to avoid`]] : [],
  };
}

const check = operation({
  name: 'style check',
  summary: 'Name the phrases to avoid that a text has.',
  help: { heading: 'work', group: 'The phrases that the agent avoids: check.' },
  parameters: { text: { help: 'The text.', position: 'prose' } },
  read({ home }, { text }) {
    const found = avoidedIn(home, text);
    return {
      data: found,
      text: found.length > 0 ? `It has ${quoted(found)}.` : 'It has none.',
      failed: found.length > 0,
    };
  },
});

export const style: Feature = {
  name: 'style',
  settings: STYLE_SETTINGS,
  sections: [section],
  rules: [addsNoAvoidedPhrase],
  status,
  operations: [check],
};
