// Runs in a Node debuggee, after kit.js. It reports the requests of fetch and node:http. Bodies are
// copied as they pass, and no stream gets a reader, so the program reads the same bytes at the same time.
/* exported recordRequests */
/* global builtin, guarded, callSites, framesOf, inLibrary, openTap */

/**
 * @typedef {object} Limits
 * @property {number} bodyBytes How much of each body is reported.
 * @property {number} burst How many requests are reported before perSecond applies, and how many may be open.
 * @property {number} perSecond
 *
 * @typedef {object} Passage
 * @property {number} bytes All that have passed.
 * @property {string} [encoding] Set if it is compressed.
 * @property {Buffer[]} held The start of a compressed body.
 *
 * @typedef {object} Exchange
 * @property {number} id
 * @property {number} began In seconds.
 * @property {Record<'sent' | 'received', Passage>} bodies
 * @property {(() => void)[]} undos
 * @property {string} url
 * @property {Frame[]} stack
 * @property {boolean} [wrapped] Set where the bodies are seen by wrapping, and not on a channel.
 */

/**
 * Has see follow each call of an object's method.
 * @param {any} object
 * @param {string} method
 * @param {(this: any, ...args: any[]) => void} see
 * @returns {() => void} Undoes that, unless the program has put its own wrapper around ours.
 */
function follow(object, method, see) {
  const own = Reflect.getOwnPropertyDescriptor(object, method);
  /** @type {((self: unknown, args: unknown[]) => void) | undefined} */
  let seeing = guarded((self, args) => void Reflect.apply(see, self, args));
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  const wrapper = function (...args) {
    const result = Reflect.apply(own ? own.value : Reflect.get(Object.getPrototypeOf(object), method), this, args);
    seeing?.(this, args);
    return result;
  };
  Reflect.defineProperty(object, method, { value: wrapper, configurable: true, writable: true, enumerable: own?.enumerable ?? false });
  return () => {
    seeing = undefined;
    if (object[method] !== wrapper) return;
    if (own) Reflect.defineProperty(object, method, own);
    else Reflect.deleteProperty(object, method);
  };
}

/**
 * @param {string | unknown[]} headers Lines, or names and values in turn.
 * @returns {[string, string][]}
 */
function headerPairs(headers) {
  if (typeof headers === 'string') return [...headers.matchAll(/^([^\s:]+): ?(.*)$/gm)].map(([, name, value]) => [name.toLowerCase(), value]);
  return headers.flatMap((name, at) => (at % 2 ? [] : [[`${name}`.toLowerCase(), `${headers[at + 1]}`]]));
}

/**
 * Decodes as much as there is of a compressed body.
 * @param {Buffer} bytes
 * @param {string} encoding
 * @returns {Buffer | undefined} Nothing if it is malformed or huge.
 */
function decompress(bytes, encoding) {
  const MAX_DECODED_BYTES = 8 << 20;
  const zlib = builtin('node:zlib');
  const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, ZSTD_e_flush } = zlib.constants;
  const [decode, finishFlush] = { br: [zlib.brotliDecompressSync, BROTLI_OPERATION_FLUSH], zstd: [zlib.zstdDecompressSync, ZSTD_e_flush] }[encoding] ?? [zlib.unzipSync, Z_SYNC_FLUSH];
  try {
    return decode(bytes, { finishFlush, maxOutputLength: MAX_DECODED_BYTES });
  } catch {
    return undefined;
  }
}

/** Turns what happens to requests into messages. */
class Exchanges {
  /** @type {Map<object, Exchange>} */
  open = new Map();
  /** @type {WeakSet<object>} */
  seen = new WeakSet();
  /** @type {{url: string, stack: Frame[]} | undefined} The next hop starts with none of the program's frames. */
  lastRedirect;
  /** The program may put a fake in its place later. */
  now = Date.now;
  lastID = 0;
  skipped = 0;

  /**
   * @param {(message: object) => void} tell
   * @param {Limits} limits
   */
  constructor(tell, limits) {
    this.tell = tell;
    this.limits = limits;
    this.allowance = limits.burst;
    this.refilled = process.uptime();
  }

  /**
   * @param {object} request
   * @param {() => {type: string, method: string, url: string, headers: [string, string][]}} describe
   * @returns {Exchange | undefined} Nothing for a request that is known, or over the limit.
   */
  begin(request, describe) {
    const [STACK_DEPTH, KEPT_FRAMES, SKIPS_IN_A_MESSAGE] = [60, 12, 100];
    if (this.seen.has(request)) return undefined;
    this.seen.add(request);
    const began = process.uptime();
    this.allowance = Math.min(this.allowance + (began - this.refilled) * this.limits.perSecond, this.limits.burst);
    this.refilled = began;
    if (this.allowance < 1) {
      if (this.skipped++ % SKIPS_IN_A_MESSAGE === 0) this.tell({ skipped: this.skipped });
      return undefined;
    }
    this.allowance--;
    const [oldest] = this.open.keys();
    if (this.open.size >= this.limits.burst) this.forget(oldest);

    const start = describe();
    let stack = framesOf(callSites(STACK_DEPTH, this.begin)).filter((frame, at) => at === 0 || !inLibrary(frame)).slice(0, KEPT_FRAMES);
    if (stack.every(inLibrary) && this.lastRedirect?.url === start.url) stack = this.lastRedirect.stack;
    /** @type {Exchange} */
    const exchange = { id: ++this.lastID, began, url: start.url, stack, undos: [], bodies: { sent: { bytes: 0, held: [] }, received: { bytes: 0, held: [] } } };
    this.open.set(request, exchange);
    this.tell({ id: exchange.id, start: { ...start, stack, ts: this.now() }, skipped: this.skipped });
    return exchange;
  }

  /**
   * @param {object} request
   * @param {string} head As it goes on the wire.
   */
  sentHead(request, head) {
    const exchange = this.open.get(request);
    if (exchange) this.tell({ id: exchange.id, headers: headerPairs(head) });
  }

  /**
   * @param {object} request
   * @param {number} status
   * @param {string} text
   * @param {unknown[]} rawHeaders
   */
  answered(request, status, text, rawHeaders) {
    const exchange = this.open.get(request);
    if (!exchange || (status < 200 && status !== 101)) return;
    const headers = headerPairs(rawHeaders);
    const { location, 'content-encoding': encoding } = Object.fromEntries(headers);
    exchange.bodies.received.encoding = /^(?:(?:x-)?gzip|deflate|br|zstd)$/i.test(encoding) ? encoding.toLowerCase() : undefined;
    const next = status >= 300 && status < 400 && location && URL.canParse(location, exchange.url) ? new URL(location, exchange.url).href : undefined;
    if (next) this.lastRedirect = { url: next, stack: exchange.stack };
    this.tell({ id: exchange.id, response: { status, text, headers, next } });
  }

  /**
   * @param {object} request
   * @param {'sent' | 'received'} side
   * @param {unknown} chunk
   * @param {unknown} [charset] That of a string.
   */
  passed(request, side, chunk, charset) {
    const exchange = this.open.get(request);
    if (!exchange || (typeof chunk !== 'string' && !ArrayBuffer.isView(chunk))) return;
    const body = exchange.bodies[side];
    const room = Math.max(this.limits.bodyBytes - body.bytes, 0);
    const encoding = /** @type {BufferEncoding | undefined} */ (typeof charset === 'string' ? charset : undefined);
    body.bytes += Buffer.byteLength(/** @type {string} */ (chunk), encoding);
    if (room === 0) return;
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk.slice(0, 2 * room), encoding) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    if (body.encoding) body.held.push(Buffer.from(bytes.subarray(0, room)));
    else this.tell({ id: exchange.id, [side]: bytes.toString('base64', 0, room) });
  }

  /**
   * @param {object} request
   * @param {any} [failure]
   * @param {boolean} [discarded] Says that Node threw the response's body away.
   */
  end(request, failure, discarded) {
    const exchange = this.open.get(request);
    if (!exchange) return;
    this.forget(request);
    const ms = (process.uptime() - exchange.began) * 1000;
    const { sent, received } = exchange.bodies;
    const decoded = received.encoding && received.bytes > 0 ? decompress(Buffer.concat(received.held), received.encoding) : undefined;
    const receivedBytes = decoded && received.bytes <= this.limits.bodyBytes ? decoded.length : Math.max(received.bytes, decoded?.length ?? 0);
    let unseen = discarded ? 'Node threw the body away unseen, since nothing listened for the response' : undefined;
    if (received.held.length > 0 && !decoded) unseen = `the body could not be decoded as ${received.encoding}, or is too large for that`;
    this.tell({
      id: exchange.id,
      received: decoded?.toString('base64', 0, this.limits.bodyBytes),
      // An AggregateError of several addresses has no message.
      end: { ms, unseen, sentBytes: sent.bytes, receivedBytes, failure: failure && `${failure.message || failure.code || failure}` },
    });
  }

  /** @param {object} request */
  forget(request) {
    for (const undo of this.open.get(request)?.undos ?? []) undo();
    this.open.delete(request);
  }
}

/**
 * @param {Exchanges} exchanges
 * @returns {Record<string, (message: any) => void>} By channel.
 */
function fetchSubscribers(exchanges) {
  /** @type {(side: 'sent' | 'received') => (message: any) => void} */
  const passed = (side) => ({ request, chunk }) => void (exchanges.open.get(request)?.wrapped || exchanges.passed(request, side, chunk));
  return {
    'undici:request:create'({ request }) {
      const exchange = exchanges.begin(request, () => ({
        type: 'Fetch', method: request.method, url: `${request.origin}`.replace(/\/$/, '') + request.path, headers: headerPairs(request.headers),
      }));
      if (!exchange) return;
      // The request ends here, and no channel says so.
      const upgrade = request.onUpgrade ? 'onUpgrade' : 'onRequestUpgrade';
      if (request.upgrade) exchange.undos.push(follow(request, upgrade, (status, headers) => (exchanges.answered(request, status, '', headers), exchanges.end(request))));
      // Only later versions have channels for the bodies.
      if (!request.onData) return;
      exchange.wrapped = true;
      exchange.undos.push(
        follow(request, 'onBodySent', (chunk) => exchanges.passed(request, 'sent', chunk)),
        follow(request, 'onData', (chunk) => exchanges.passed(request, 'received', chunk)),
      );
    },
    'undici:client:sendHeaders': ({ request, headers }) => exchanges.sentHead(request, headers),
    'undici:request:bodyChunkSent': passed('sent'),
    'undici:request:headers': ({ request, response }) => exchanges.answered(request, response.statusCode, response.statusText, response.headers),
    'undici:request:bodyChunkReceived': passed('received'),
    'undici:request:trailers': ({ request }) => exchanges.end(request),
    'undici:request:error': ({ request, error }) => exchanges.end(request, error),
  };
}

/**
 * @param {Exchanges} exchanges
 * @returns {Record<string, (message: any) => void>} By channel.
 */
function httpSubscribers(exchanges) {
  /** @param {{request: any}} message */
  function created({ request }) {
    const exchange = exchanges.begin(request, () => ({
      type: 'HTTP', method: request.method, headers: headerPairs(request._header ?? Object.entries(request.getHeaders()).flat()),
      // A request to a proxy has the whole address for its path.
      url: /^https?:/.test(request.path) ? request.path : `${request.protocol}//${request.getHeader('host') ?? request.host}${request.path}`,
    }));
    if (!exchange) return;
    let headSent = false;
    let ended = false;
    /** @type {(chunk: unknown, charset: unknown) => void} */
    const wrote = (chunk, charset) => {
      if (!headSent && request._header) exchanges.sentHead(request, request._header);
      headSent = Boolean(request._header);
      if (!ended) exchanges.passed(request, 'sent', chunk, charset);
      ended = request.writableEnded;
    };
    /** @param {unknown} error */
    const failed = (error) => exchanges.end(request, error);
    const closed = () => {
      if (request.res?.upgrade) exchanges.answered(request, request.res.statusCode, request.res.statusMessage, request.res.rawHeaders);
      exchanges.end(request, request.res?.upgrade || request.res?.complete ? undefined : 'the connection closed before the response was complete');
    };
    // Unlike a listener for "error", this one does not keep a failure from ending the program.
    const { errorMonitor } = builtin('node:events');
    request.on(errorMonitor, failed).on('close', closed);
    exchange.undos.push(follow(request, 'write', wrote), follow(request, 'end', wrote), () => request.off(errorMonitor, failed).off('close', closed));
  }
  return {
    'http.client.request.created': created,
    'http.client.request.start': created,
    // In spite of its name, this comes with the headers.
    'http.client.response.finish'({ request, response }) {
      exchanges.answered(request, response.statusCode, response.statusMessage, response.rawHeaders);
      if (response.statusCode < 200) return;
      exchanges.open.get(request)?.undos.push(follow(response, 'push', (chunk) => {
        if (chunk === null) exchanges.end(request, undefined, response._dumped);
        else exchanges.passed(request, 'received', chunk);
      }));
    },
  };
}

/**
 * @param {string} session
 * @param {string} key
 * @param {Limits} limits
 */
function recordRequests(session, key, limits) {
  const channels = builtin('node:diagnostics_channel');
  /** @type {(() => void)[]} */
  const undos = [];
  const exchanges = new Exchanges(openTap(session, key, {}, () => {
    for (const undo of undos) undo();
    for (const request of exchanges.open.keys()) exchanges.forget(request);
  }), limits);
  const subscribers = { ...fetchSubscribers(exchanges), ...httpSubscribers(exchanges) };
  for (const [name, subscriber] of Object.entries(subscribers)) {
    const [channel, safe] = [channels.channel(name), guarded(subscriber)];
    channel.subscribe(safe);
    undos.push(() => channel.unsubscribe(safe));
  }
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 23 || (major === 22 && minor >= 12)) return;
  // Earlier versions announce a request only once it has been sent. Its constructor sets this header.
  undos.push(follow(builtin('node:http').ClientRequest.prototype, 'setHeader', function (name) {
    if (name.toLowerCase() === 'host') subscribers['http.client.request.created']({ request: this });
  }));
}
