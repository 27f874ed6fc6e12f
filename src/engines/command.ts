import { type Engine, missingProgram, resolveCommand } from './engine.ts';

/** Any program: it gets the briefing on stdin, and its stdout is what it said. */
export const commandEngine: Engine = {
  metering: 'none',

  describe: () => ({ model: null, billing: 'whatever the command spends, which selfsame cannot see' }),

  obstacle(home) {
    const command = home.settings['engine.command'];
    if (!command[0])
      return `engine.command is empty. Set it with \`selfsame config set engine.command '[PROGRAM, ARG]'\`.`;
    return resolveCommand(home, command) ? undefined : `${missingProgram(command[0])} Check engine.command.`;
  },

  // Running it could start a whole turn of work, so this only looks for it from inside the sandbox.
  async trial({ home, run }) {
    const command = resolveCommand(home, home.settings['engine.command']) ?? [];
    const exit = await run({
      command: ['/bin/sh', '-c', 'test -s "$0" -a -x "$0"', ...command],
      input: '',
      onLine() {},
    });
    const [name, program] = ['engine', command[0]];
    return [
      exit.code === 0
        ? { name, found: `${program} is in reach` }
        : { name, fault: `${program} is out of reach`, isReach: true },
    ];
  },

  async run(job) {
    const exit = await job.run({
      command: resolveCommand(job.home, job.home.settings['engine.command']) ?? [],
      input: job.briefing.stable + job.briefing.changing,
      onLine: (text) => job.emit({ type: 'said', text }),
    });
    return exit.code === 0 && !exit.stopped
      ? { outcome: 'done' }
      : { outcome: 'failed', reason: `The command ${exit.description}` };
  },
};
