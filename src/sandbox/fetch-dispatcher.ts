// Bundled for bin/fetch-through-proxy.cjs.
import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici';

// The agent warns that it is experimental, which would appear in the output of a wake's own program.
const { emitWarning } = process;
process.emitWarning = () => {};
setGlobalDispatcher(new EnvHttpProxyAgent());
process.emitWarning = emitWarning;
