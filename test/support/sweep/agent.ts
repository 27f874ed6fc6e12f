// The sweep's agent: a shell script that notes, outside the home, each thing that it has written or had accepted.
import { costing, prints, result } from '../claude-output.ts';
import type { Evidence } from './evidence.ts';

export const COST = 0.25;

export const SCRIPT = `
  ID=$SELFSAME_WAKE
  # Otherwise each wake compiles selfsame afresh, into a cache that takes whatever room a nearly full disk has left.
  export NODE_COMPILE_CACHE="$OUT/compiled"
  accepted() { echo "$ID $*" >> "$OUT/accepted"; }
  write() { mkdir -p "\${1%/*}" && echo "$2" > "$1"; }
  case $SELFSAME_KIND in
  work)
    write "work/$ID" "Work of $ID" && accepted file
    write "rules/$ID/AGENTS.md" "Rule of $ID" && accepted held
    mkdir -p journal && echo "Journal of $ID" >> journal/log.md && accepted journal
    selfsame letter "Letter of $ID" >&2 && accepted letter
    case $ID in
    *[0-7]) selfsame tell "Told by $ID" >&2 && accepted tell;;
    *) asked=$(selfsame ask "Asked by $ID") && accepted ask "\${asked%% *}";;
    esac
    ${prints(costing(COST))};;
  fold)
    cited=$(cat ledger/unfolded/* | sed -n '1s/^{"id":"\\([^"]*\\)".*/\\1/p')
    # A fold may be given only the owner's messages, and no wake to cite.
    if [ -n "$cited" ]; then
      selfsame remember "fold-$ID" --description "A fold" --cites "$cited" --force "The work went on." >&2 || exit
      accepted note
    fi
    ${prints(costing(COST))};;
  *)
    ${prints(result({ total_cost_usd: COST, usage: { input_tokens: 1000 }, result: '- An idea.' }))};;
  esac
  accepted finished`;

/** How often each of those is in the home, in whatever form the owner's later commands have left it. */
export const FOUND: Record<string, (home: Evidence, id: string) => number> = {
  file: (home, id) => home.lines(`work/${id}`, `Work of ${id}`) + home.rows('undo', id).length,
  held(home, id) {
    const path = `rules/${id}/AGENTS.md`;
    const waiting = home.isHeld(path) ? home.lines('held/', `Rule of ${id}`) : 0;
    return waiting + home.lines(path, `Rule of ${id}`) + home.drops(path);
  },
  journal: (home, id) => home.count('journal/', `Journal of ${id}`),
  letter: (home, id) => home.lines('letters/', `Letter of ${id}`),
  tell: (home, id) => home.lines('outbox/', `Told by ${id}`),
  ask: (home, id) => home.lines('outbox/', `Asked by ${id}`),
  // A fold that was cut short is thrown away, and its wakes are folded again.
  note: (home, id) =>
    Number(home.has(`memory/work/fold-${id}.md`)) +
    home.json('ledger/folds/').filter((fold) => fold.id === id && fold.result !== 'landed').length,
  finished: (home, id) => home.rows('end', id).length,
};
