// Runs children under the permission model. Its arguments are their flags.
const { execFile, execSync, spawnSync } = require('node:child_process');
const { promisify } = require('node:util');

const args = [...process.argv.slice(2), 'ends.cjs', 'exit'];
require('./report.cjs')([
  () => spawnSync('node', args),
  () => promisify(execFile)(process.execPath, args),
  () => execSync(`node ${args.join(' ')} 2>&1`),
]);
