// Sees each child that the program starts. The functions of child_process stay
// untouched: these hooks lie below them, where Node has checked the arguments.
'use strict';

const { bannerFilter } = require('./banners.cjs');
const { attempt, wrap } = require('./wrap.cjs');

/** @typedef {{args?: unknown[], envPairs?: string[], maxBuffer?: number}} SpawnOptions */

/** The room that banners get in a synchronous child's maxBuffer, which Node enforces before we can drop them. */
const BANNER_BYTES = 1024;

/**
 * @param {import('./main.cjs').Settings} settings
 * @param {(command: string) => void} reportRestricted Gets each command that is started without the bootloader.
 * @param {(name: string) => void} reportRuntime Gets the name of each runtime other than Node that is started.
 */
function watchChildren({ launch, preload, denoPreload, denoProject, restricted, otherRuntime }, reportRestricted, reportRuntime) {
  /** @param {SpawnOptions} options */
  function noteRuntime({ args = [], envPairs = [] }) {
    const name = new RegExp(otherRuntime).exec(args.join(' '))?.[1];
    if (name) reportRuntime(name);
    const at = name === 'deno' || denoProject ? envPairs.findIndex((pair) => pair.startsWith('NODE_OPTIONS=')) : -1;
    if (at >= 0) envPairs[at] = envPairs[at].replace(preload, () => denoPreload);
  }

  /**
   * Some versions of Node would die of a preload that their permissions do not let them read.
   * @param {SpawnOptions} options
   */
  function spareIfRestricted({ args = [], envPairs = [] }) {
    const at = envPairs.findIndex((pair) => pair.startsWith('NODE_OPTIONS=') && pair.includes(preload));
    if (at < 0) return;
    const command = args.join(' ');
    const nodeOptions = envPairs[at].slice('NODE_OPTIONS='.length).replace(preload, '').trim();
    const flags = `${command}\nnode ${nodeOptions}`;
    if (!flags.includes('permission') || flags.includes('--allow-inspector') || !new RegExp(restricted).test(flags)) return;
    envPairs.splice(at, 1, ...(nodeOptions ? [`NODE_OPTIONS=${nodeOptions}`] : []));
    reportRestricted(command);
  }

  require('node:diagnostics_channel').subscribe('child_process', (message) => {
    const child = /** @type {{process: import('node:child_process').ChildProcess}} */ (message).process;
    // The message comes from the constructor, so the child has not started yet.
    attempt(() =>
      wrap(child, 'spawn', ([options]) => {
        Reflect.deleteProperty(child, 'spawn');
        attempt(() => spareIfRestricted(options));
        attempt(() => noteRuntime(options));
        return () => {
          for (const stream of child.stdio.slice(1)) {
            if (!stream) continue;
            const filter = bannerFilter(launch);
            wrap(stream, 'push', (args) => {
              if (Buffer.isBuffer(args[0])) args[0] = filter(args[0]);
            });
          }
        };
      }),
    );
  });

  const { binding } = /** @type {{binding(name: string): object}} */ (/** @type {unknown} */ (process));
  // Under --pending-deprecation, a wrapper that prints a warning inherits from the real function.
  const quietBinding = binding.name === 'binding' ? binding : Object.getPrototypeOf(binding);
  wrap(quietBinding('spawn_sync'), 'spawn', (args) => {
    /** @type {SpawnOptions} */
    const options = args[0];
    attempt(() => spareIfRestricted(options));
    attempt(() => noteRuntime(options));
    const { maxBuffer = Infinity } = options;
    const isWidened = maxBuffer > 0 && maxBuffer < Infinity && /\bnode\b/.test(`${options.args}`);
    if (isWidened) args[0] = { ...options, maxBuffer: maxBuffer + BANNER_BYTES };
    return (/** @type {{output: (Buffer | null)[], error?: number}} */ result) => {
      result.output = result.output.map((bytes) => bytes && bannerFilter(launch)(bytes));
      if (isWidened && result.output.reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0) > maxBuffer) {
        result.error ??= [...require('node:util').getSystemErrorMap()].find(([, [name]]) => name === 'ENOBUFS')?.[0];
      }
    };
  });
}

module.exports = { watchChildren };
