// Agent CLIs read `@file`, `/command`, `!command` and `$skill` in a prompt as orders to themselves.
import { describe, expect, test } from 'vitest';
import { say } from '../support/model-server.ts';
import { agentOn } from './engine-worlds.ts';
import { inTerminal } from './terminal.ts';

const CONTENT = 'Only-in-the-file';

/** A home on that engine, and words that name files which its wakes could read if they chose to. */
async function withFiles(name, scripts) {
  const { world, model } = await agentOn(name, scripts);
  const file = world.place('out/file.txt', `${CONTENT}\n`);
  world.place('skills/pruning/SKILL.md', `---\nname: pruning\ndescription: Ferns\n---\n${CONTENT}\n`);
  world.set({ 'tools.skills': [`${world.root}/skills/pruning`] });
  world.write('creations/page.txt', `${CONTENT}\n`);
  const words = `/init see @${file} and @creations/page.txt , ask @ada , use $pruning !\`cat ${file}\``;
  return { world, model, words };
}

const everything = (request) => JSON.stringify(request.body);

describe.each(['claude', 'codex', 'gemini', 'opencode'])('%s', (name) => {
  test('a message, a directive and a chat reach the model as written, and bring no file with them', async () => {
    const { world, model, words } = await withFiles(name, [[say('Done.')], [say('Hello.')]]);
    world.write('MEMORY.md', `## Pins\n\nA pin: ${words}\n`);
    await world.ok('directive', 'add', `Directive: ${words}`);
    await world.ok('send', words);
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    await world.ok('chat', `Chat: ${words}`);

    const [[wake], [chat]] = model.wakes();
    for (const written of [`A pin: ${words}`, `Directive: ${words}`, `\n${words}`])
      expect(wake.system + wake.messages).toContain(written);
    // It is still told of the skill, and can choose to read it.
    expect(everything(wake)).toMatch(/skills\/pruning\/SKILL\.md|owner:pruning/);
    expect(chat.messages).toContain(`Chat: ${words}`);
    expect(everything(wake)).not.toContain(CONTENT);
    expect(everything(chat)).not.toContain(CONTENT);
  });
});

// Claude Code and Codex are talked to through their own interfaces, where the owner types these on purpose.
test.each(['gemini', 'opencode'])('what is typed in a talk on %s reaches the model as typed', async (name) => {
  const { world, model } = await withFiles(name, [[say('Answer one.'), say('Answer two.'), say('Answer three.')]]);
  const floor = 'Ask @ada before reading @settings.json .';
  world.write('principles.md', `${floor}\n`);
  world.write('floors.yaml', `principles.md:\n  - ${floor}\n`);
  const terminal = inTerminal(world, '-C', world.home, 'talk');
  await terminal.shows('Type to it');
  const lines = { one: 'Hello', two: '/init is a folder, see @creations/page.txt', three: '$about 5 dollars' };
  for (const [number, line] of Object.entries(lines)) {
    await terminal.type(line);
    await terminal.shows(`Answer ${number}.`);
    expect(model.wakes()[0].at(-1).messages).toContain(line);
  }
  const last = model.wakes()[0].at(-1);
  expect(last.system + last.messages).toContain(`In principles.md: ${floor}`);
  expect(everything(last)).not.toContain(CONTENT);
});
