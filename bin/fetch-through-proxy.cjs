// Loaded by every Node in a sandbox. A Node before 22.21 ignores NODE_USE_ENV_PROXY, so its fetch would find no network.
if (globalThis.fetch && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  const { fetch } = globalThis;
  globalThis.fetch = (...request) => {
    // Not before it is needed, and never in place of a dispatcher that the program has chosen.
    const chosen = globalThis[Symbol.for('undici.globalDispatcher.1')];
    if (!chosen || chosen.constructor.name === 'Agent') require('../dist/fetch-dispatcher.cjs');
    return fetch(...request);
  };
}
