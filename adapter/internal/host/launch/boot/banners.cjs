// Takes the banners that stepgate caused out of what a program reads from its
// children. Node gives a child sockets, which the child cannot mute. So it writes
// a line that announces its banners, and only those that were announced are dropped.
'use strict';

/** Each banner is written in one piece. */
const BANNER =
  /stepgate-node-[\w-]+: (?:opened|joined)\n|(?:Debugger (?:listening|ending) on ws:\/\/\S+|Debugger attached\.|For help, see: https:\/\/nodejs\.org\/\S*|Waiting for the debugger to disconnect\.\.\.)\r?\n/g;

/**
 * @param {string} launch The name that starts an announcement.
 * @returns {(chunk: Buffer) => Buffer} A filter for the chunks of one stream, in order.
 */
function bannerFilter(launch) {
  const due = { listening: 0, help: 0, attached: 0, waiting: 0 };
  /** @type {Set<string>} */
  const urls = new Set();
  /** @param {keyof typeof due} kind */
  const take = (kind) => due[kind] > 0 && due[kind]-- > 0;

  /** @param {string} line */
  function isOurs(line) {
    if (line.startsWith(`${launch}: `)) {
      if (line.endsWith('opened\n')) due.listening++;
      due.attached++;
      due.waiting++;
      return true;
    }
    if (line.startsWith('Debugger attached')) return take('attached');
    if (line.startsWith('For help')) return take('help');
    if (line.startsWith('Waiting')) return take('waiting');
    const url = line.slice(line.indexOf('ws:'));
    if (line.startsWith('Debugger listening') && take('listening')) urls.add(url);
    if (urls.has(url)) due.help++;
    return urls.has(url);
  }

  return (chunk) => {
    const mayHoldOne = chunk.includes(launch) || (urls.size + due.waiting > 0 && (chunk.includes('ebugger ') || chunk.includes('For help')));
    if (!mayHoldOne) return chunk;
    const text = chunk.toString('latin1').replace(BANNER, (line) => (isOurs(line) ? '' : line));
    return Buffer.from(text, 'latin1');
  };
}

module.exports = { bannerFilter };
