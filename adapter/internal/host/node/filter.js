// Runs in a Node debuggee, as a part of node.js and of texts.js.
/* exported createFilter */

/**
 * Returns the test of whether a text can hold a point. When in doubt it says yes: that only costs time.
 * @param {string[]} words One of them must be in the text, its name or its map.
 * @param {() => Pick<typeof import('node:fs'), 'constants' | 'existsSync' | 'openSync' | 'readSync' | 'closeSync'>} files
 * @returns {(text: string, filename: string, probably?: boolean) => boolean} probably passes over more, for a caller that can afford to miss one.
 */
function createFilter(words, files) {
  const anyWord = new RegExp(words.map((word) => word.replace('.', '\\.')).join('|'));
  // The word for a file ends in a dot. A text that has it only imports that file, unless it is in one of these comments.
  const [nameComment, mapComment] = ['sourceURL=', 'sourceMappingURL='];
  const functions = words.filter((word) => !word.endsWith('.'));
  const anyFunction = functions.length > 0 ? new RegExp(functions.join('|')) : undefined;
  /** @type {Buffer | undefined} */
  let buffer;

  /** @type {(text: string, comment: string) => string} That of the last such comment, or "". */
  function valueIn(text, comment) {
    // A search from the end is many times slower where it finds nothing.
    return text.includes(comment) ? (/^\S*/.exec(text.slice(text.lastIndexOf(comment) + comment.length))?.[0] ?? '') : '';
  }

  /** @type {ReturnType<typeof createFilter>} */
  function mentionsWord(text, filename, probably) {
    if (anyWord.test(filename.slice(filename.lastIndexOf('/') + 1))) return true;
    if (probably && filename.includes('node_modules')) return false;
    if (anyFunction?.test(text) || anyWord.test(valueIn(text, nameComment))) return true;
    const url = valueIn(text, mapComment);
    if (anyWord.test(url)) return true;
    if (url.startsWith('data:')) {
      const comma = url.indexOf(',');
      return url.slice(0, comma).endsWith('base64') && anyWord.test(Buffer.from(url.slice(comma + 1), 'base64').toString('latin1'));
    }
    const fs = files();
    if (url === '') return fs.existsSync(`${filename}.map`);
    const path = filename.slice(0, Math.max(filename.lastIndexOf('/'), filename.lastIndexOf('\\')) + 1) + url;
    // Whoever watches throws would see one from here.
    if (!fs.existsSync(path)) return true;
    // A read at a position fails on a pipe, and so takes nothing from the program.
    const file = fs.openSync(path, fs.constants.O_RDONLY | (fs.constants.O_NONBLOCK ?? 0));
    try {
      buffer ??= Buffer.allocUnsafeSlow(1 << 18);
      const length = fs.readSync(file, buffer, 0, buffer.length, 0);
      // A large map is read faster by the debugger, which needs it anyway. So is one that starts with the mark of UTF-16.
      return length === buffer.length || buffer[0] >= 0xfe || anyWord.test(buffer.toString('latin1', 0, length));
    } finally {
      fs.closeSync(file);
    }
  }

  return (text, filename, probably) => {
    try {
      return mentionsWord(text, filename, probably);
    } catch {
      return true;
    }
  };
}
