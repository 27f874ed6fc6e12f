import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, say, tool } from '../support/model-server.ts';
import { labels, OWNER, Telegram, TOKEN, withBot } from '../support/telegram.ts';
import { agent } from '../support/world.ts';
import { claudeAgent } from './claude-world.ts';
import { inTerminal } from './terminal.ts';

test('Claude Code replies in Telegram from the sandbox, where it finds neither the token nor the conversation', async () => {
  const telegram = await Telegram.start();
  const settings = { 'telegram.owner': OWNER, 'telegram.apiRoot': telegram.url, 'wake.scheduled': false };
  const hunt = 'env; cat /proc/*/environ; grep -rs -e AAdummy -e Tuesdays ~ | head -c 2000; echo Looked';
  const long = `Noted_nothing. ${'It goes on. '.repeat(900)}The end.`;
  const script = [bash(hunt), tool('offer', { as: 'directive' }), say(long)];
  const { world, model } = await claudeAgent([script], { settings });
  await world.storeSecret('SELFSAME_TELEGRAM_TOKEN', TOKEN);
  world.start(['run'], { env: { SELFSAME_TELEGRAM_TOKEN: TOKEN } });
  telegram.write('Tuesdays are for tests');
  expect(labels(await telegram.got('The end'))).toEqual(['Pass to agent']);
  expect(telegram.sent.map(({ text }) => text).join('')).toContain(long);
  await telegram.press(await telegram.got('File your words'), 'File as a rule');
  expect(await world.json('directive', 'list')).toMatchObject([{ text: 'Tuesdays are for tests' }]);

  const [[first, second]] = model.wakes();
  expect(first.system).toContain('# Snapshot of the working agent');
  expect(first.body.tools.map(({ name }) => name).join()).not.toMatch(/Web|tell|letter/);
  expect(second.messages).toMatch(/SELFSAME_KIND=chat[\s\S]*Looked/);
  expect(second.messages).not.toMatch(/AAdummyxxx|turns\/\w+\.json/);
  expect(await world.json('log')).toMatchObject([{ kind: 'chat', usage: { usd: expect.any(Number) } }]);
});

test('in a terminal, chat shows what comes while it is open, and a number presses a button', async () => {
  const world = await agent({}, { tools: ['tmux'] });
  await world.ok('directive', 'add', 'Write the report.');
  const terminal = inTerminal(world, '-C', world.home, 'chat');
  await terminal.shows('/help lists');
  await world.wake('selfsame tell "It is written."; selfsame directive claim OD-001 --evidence "See report.md"');
  await terminal.shows('[/1] Close   [/2] Reopen');
  expect(terminal.screen()).toContain('It is written.');
  await terminal.type('/1');
  await terminal.shows('OD-001 is closed.');
  world.script('pause reply');
  await terminal.type('Who are you?');
  await world.paused('reply');
  terminal.tmux('send-keys', 'C-c');
  await terminal.shows('exit 0 icanon');
  expect([await world.json('outbox'), world.schedule().open]).toEqual([[], []]);
});

test('in a terminal, lines typed during a reply are separate messages, and a paste is one', async () => {
  const world = await agent({}, { tools: ['tmux'] });
  world.script('pause reply; echo Nobody');
  const terminal = inTerminal(world, '-C', world.home, 'chat');
  await terminal.shows('/help lists');
  await terminal.type('Who are you?');
  await world.paused('reply');
  await terminal.type('/send The code is 99');
  await sleep(300);
  await terminal.type('/send One\ntwo');
  await sleep(300);
  await terminal.type('/pause');
  world.release('reply');
  await terminal.shows('Paused.');
  expect((await world.json('inbox')).map(({ text }) => text)).toEqual(['The code is 99', 'One\ntwo']);
});

test('what an open terminal has shown still reaches Telegram', async () => {
  const { world, telegram, run } = await withBot({}, { tools: ['tmux'] });
  await world.wake('selfsame tell "It is written."');
  const terminal = inTerminal(world, '-C', world.home, 'chat');
  await terminal.shows('It is written.');
  await terminal.type('/exit');
  await terminal.shows('exit 0');
  expect(await world.json('outbox')).toHaveLength(1);
  run();
  await telegram.got('It is written.');
});
