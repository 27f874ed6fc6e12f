/** Without its install script, the `node` package silently leaves the tests on the machine's own Node. */
export default function requireModernNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 22 || (major === 22 && minor < 18)) {
    throw new Error(`The tests need Node 22.18 or later, not ${process.version}. Run \`npm ci\` with scripts allowed.`);
  }
}
