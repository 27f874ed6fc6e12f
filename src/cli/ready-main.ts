// `selfsame task ready` starts here, since scripts ask it often.
import { taskViews } from '../tasks/views.ts';
import { runCommandLine } from './command-line.ts';

runCommandLine([{ operations: taskViews }]);
