// `selfsame search` starts here. Loading every other command would take longer than most searches do.
import { search } from '../memory/search-operation.ts';
import { runCommandLine } from './command-line.ts';

runCommandLine([{ operations: [search] }]);
