import { readFileSync } from 'node:fs';
import { World } from './world.ts';

/** A home from the life template, whose engine is a shell script. It lives `days` days. */
export async function subject(days, settings = {}, options = {}) {
  const world = new World(options);
  await world.ok('init', world.home, '--yes', '--template', 'life', '--engine', 'command');
  const [min, max = min] = [days].flat();
  world.useScript({ 'life.min': 1, 'life.max': max, ...settings });
  world.set({ 'life.min': min });
  return world;
}

/** Sets `$DAY` and `$GEN`, and keeps the briefing as `$OUT/KIND-GEN-DAY`. */
export function eachDay(world, day, dream = 'echo A dream.') {
  world.script(`set -- $(sed -n 's/.*Why now: .*day \\([0-9]*\\) of generation \\([0-9]*\\).*/\\1 \\2/p' "$OUT/briefing")
    DAY=$1 GEN=$2; cp "$OUT/briefing" "$OUT/$SELFSAME_KIND-$GEN-$DAY"
    if [ "$SELFSAME_KIND" = dream ]; then\n${dream}\nelse :\n${day}\nfi`);
}

export const spanOf = (world, number = '001') =>
  JSON.parse(readFileSync(world.state('spans', `${number}.json`), 'utf8'));
