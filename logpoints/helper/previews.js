/* exported createPreviews */

/**
 * Writes values as short text, at a cost that does not depend on their size.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createContents>} contents
 */
function createPreviews(shapes, contents) {
  const { unwrap, faceOf, placeholderOf, valueOf } = contents;
  const { uncurry, isProxy, field, climb, className, shapeOf, keysOf, eachEntry, descriptorOf, sizeOf, contentOf } = shapes;
  const PREVIEW_CHARS = 200;
  // A member's share of a preview.
  const MEMBER_CHARS = 60;
  // Each member costs a few µs, at every step and every hit.
  const MAX_MEMBERS = 20;
  // How many levels of causes, results and wrappers a preview opens.
  const MAX_NESTING = 3;
  // Reading one character of a concatenated string makes V8 copy all of it. Past this, only the length is shown.
  const MAX_READ_CHARS = 2 ** 27;

  /** @type {(text: string) => string} */
  const quote = JSON.stringify;
  const stringOf = String;
  const slice = uncurry(String.prototype.slice);
  const charCodeAt = uncurry(String.prototype.charCodeAt);
  const functionText = uncurry(Function.prototype.toString);
  const isoText = uncurry(globalThis.Date.prototype.toISOString);
  const regExpPrototype = RegExp.prototype;
  const FLAGS = ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];
  const HUGE_BIGINT = 10n ** 1000n;

  /** @type {(text: string, chars: number) => string} */
  function head(text, chars) {
    if (text.length <= chars) return text;
    if (text.length > MAX_READ_CHARS) return "";
    const splitsPair = (charCodeAt(text, chars - 1) & 0xfc00) === 0xd800;
    return slice(text, 0, splitsPair ? chars - 1 : chars);
  }

  /** @type {(text: string, chars: number, unseen?: number) => string} */
  function truncate(text, chars, unseen = 0) {
    const kept = head(text, chars);
    const left = text.length - kept.length + unseen;
    return left === 0 ? text : `${kept}…(+${left} chars)`;
  }

  /** @type {(text: string, chars: number) => string} */
  function quoted(text, chars) {
    const kept = head(text, chars);
    return truncate(quote(kept), chars, text.length - kept.length);
  }

  /** @type {(value: any) => string} */
  function primitiveText(value) {
    if (typeof value !== "bigint") return value === 0 && 1 / value < 0 ? "-0" : stringOf(value);
    // Writing out millions of digits takes seconds.
    return value < HUGE_BIGINT && value > -HUGE_BIGINT ? `${value}n` : "BigInt(over 1000 digits)";
  }

  /** @type {(object: object, key: string) => unknown} */
  const inherited = (object, key) => climb(object, (link) => field(link, key));

  /**
   * Runs the getter that one of the platform's own classes has for a key.
   * @type {(object: object, owner: string, key: string) => unknown}
   */
  function platformValue(object, owner, key) {
    const get = climb(object, (link) => (className(link) === owner ? descriptorOf(link, key)?.get : undefined));
    try {
      return get && uncurry(get)(object);
    } catch {
      return undefined;
    }
  }

  /** @type {(error: object, name: string, chars: number) => string} */
  function errorText(error, name, chars) {
    const label = platformValue(error, "DOMException", "name") ?? inherited(error, "name");
    const message = platformValue(error, "DOMException", "message") ?? inherited(error, "message");
    const title = typeof label === "string" && label !== "Error" ? head(label, MEMBER_CHARS) : name;
    if (typeof message !== "string" || message === "") return title;
    const kept = head(message, chars);
    return truncate(`${title}: ${kept}`, chars, message.length - kept.length);
  }

  /** @type {(pattern: object) => string} */
  function regExpText(pattern) {
    let flags = "";
    for (let i = 0; i < FLAGS.length; i++) {
      const get = descriptorOf(regExpPrototype, FLAGS[i])?.get;
      if (get && uncurry(get)(pattern)) flags += "dgimsuvy"[i];
    }
    return `/${contentOf(pattern, "regexp")}/${flags}`;
  }

  /** @type {(node: object, name: string) => string} */
  function nodeText(node, name) {
    const tag = platformValue(node, "Element", "localName");
    if (typeof tag !== "string") {
      const data = platformValue(node, "CharacterData", "data");
      return typeof data === "string" ? `${name}(${quoted(data, MEMBER_CHARS)})` : name;
    }
    const id = platformValue(node, "Element", "id");
    return id ? `${tag}#${id}` : tag;
  }

  /**
   * An object without its members, as V8 describes it: `Object`, `Array(3)`.
   * @type {(object: object, shape: Shape, chars: number) => string}
   */
  function title(object, { kind, name }, chars) {
    switch (kind) {
      case "object":
        return name;
      case "error":
        return errorText(object, name, chars);
      case "regexp":
        return truncate(regExpText(object), chars);
      case "node":
        return truncate(nodeText(object, name), chars);
      case "date":
        return contentOf(object, kind) >= -Infinity ? isoText(object) : "Invalid Date";
      case "boxed":
        return `${name}(${member(contentOf(object, kind))})`;
    }
    const size = sizeOf(object, kind);
    return size === undefined ? name : `${name}(${size})`;
  }

  /** @type {(fn: Function) => string} */
  function functionName(fn) {
    const name = isProxy(fn) ? "" : field(fn, "name");
    return typeof name === "string" ? head(name, MEMBER_CHARS) : "";
  }

  /**
   * A value as it stands inside another's preview.
   * @type {(value: any) => string}
   */
  function member(value) {
    if (typeof value === "string") return quoted(value, MEMBER_CHARS);
    if (typeof value !== "function" && (typeof value !== "object" || value === null)) return describe(value, MEMBER_CHARS);
    try {
      const face = faceOf(value);
      if (face) return face.form === "wrapper" ? wrapperText(face, MEMBER_CHARS, 0) : head(face.name, MEMBER_CHARS);
    } catch {
      // It only resembles a framework's value.
    }
    return placeholderOf(value)?.text ?? (typeof value === "function" ? `ƒ ${functionName(value)}()` : describe(value, MEMBER_CHARS));
  }

  /** @type {(object: object, key: PropertyKey, name: string) => string | undefined} */
  function memberAt(object, key, name) {
    try {
      const descriptor = descriptorOf(object, key);
      return descriptor && member(valueOf(object, descriptor, name));
    } catch {
      // A module's export that is not initialised yet.
      return "<unavailable>";
    }
  }

  /** @type {(value: any, chars: number, nesting: number) => string} A member with its own members, as far as there is room. */
  function opened(value, chars, nesting) {
    if (typeof value === "string") return quoted(value, chars > MEMBER_CHARS ? chars - 20 : MEMBER_CHARS);
    if (typeof value !== "object" || value === null || placeholderOf(value)) return member(value);
    // A wrapper may hold itself.
    if (nesting <= 0 || chars < MEMBER_CHARS / 2) return describe(value, MEMBER_CHARS);
    return previewWithin(value, chars, nesting - 1);
  }

  /** @type {(content: Content, chars: number, nesting: number) => string} */
  function wrapperText({ name, values, note }, chars, nesting) {
    const remark = note && `${values.length > 0 ? ", " : ""}<${note}>`;
    const held = values[0];
    const inner = values.length === 0 ? "" : typeof held === "function" ? `ƒ ${functionName(held)}()` : opened(held, chars - name.length - remark.length - 2, nesting);
    return `${name}(${inner}${remark})`;
  }

  /** @type {(object: object, shape: Shape, chars: number, nesting: number) => string} */
  function objectPreview(object, shape, chars, nesting) {
    const { kind, name } = shape;
    const isList = kind === "array" || kind === "typedarray";
    let content = contents.of(object, shape);
    if (content?.form === "wrapper") return wrapperText(content, chars, nesting);
    if (!content && !isList && kind !== "object" && kind !== "map" && kind !== "set") return title(object, shape, chars);
    const first = (content ? content.own !== "none" : kind === "object") ? keysOf(object).first : [];
    if (!content && kind === "object" && first.length === 0) content = contents.unlisted(object);
    const isError = kind === "error";
    /** @type {(key: string) => boolean} */
    const isShown = (key) => !isError || (key !== "name" && key !== "message" && key !== "stack" && !hasKey(content, key));
    let hasDetails = content !== undefined && (content.keys.length > 0 || content.note !== "");
    for (let i = 0; isError && !hasDetails && i < first.length; i++) hasDetails = isShown(first[i]);
    if (isError && !hasDetails) return title(object, shape, chars);

    const heading = isError ? title(object, shape, chars >> 1) : content ? content.name : title(object, shape, MEMBER_CHARS);
    const lead = (content?.name ?? name) === (isList ? "Array" : "Object") ? "" : `${heading} `;
    const note = content?.note ? `<${content.note}>` : "";
    const room = chars - lead.length - note.length - "{, …}".length;
    let body = "";
    let members = 0;
    let fits = true;
    /** @type {(text: string) => boolean} */
    const add = (text) => {
      fits = members++ < MAX_MEMBERS && body.length + text.length + 2 <= room;
      body += (body === "" ? "" : ", ") + (fits ? text : "…");
      return fits;
    };
    const addOwn = () => {
      for (let i = 0; i < first.length && fits; i++) {
        const text = isShown(first[i]) ? memberAt(object, first[i], name) : undefined;
        if (text !== undefined) add(`${truncate(first[i], MEMBER_CHARS)}: ${text}`);
      }
    };
    if (isList) {
      const size = sizeOf(object, kind) ?? 0;
      for (let i = 0; i < size && add(memberAt(object, i, "Object") ?? "<empty>"); ) i++;
      return `${lead}[${body}]`;
    }
    if (kind === "map" || kind === "set") eachEntry(object, kind, (key, value) => add(kind === "map" ? `${member(key)} => ${member(value)}` : member(value)));
    if (content?.own !== "after") addOwn();
    for (let i = 0; content && i < content.keys.length && fits; i++) {
      const label = `${truncate(content.keys[i], MEMBER_CHARS)}: `;
      const left = room - body.length - label.length - 2;
      const whole = content.form === "nested" || content.keys.length + first.length === 1 ? opened(content.values[i], left, nesting) : "";
      add(label + (whole !== "" && whole.length <= left ? whole : member(content.values[i])));
    }
    if (content?.own === "after") addOwn();
    return `${lead}{${body}${body && note && ", "}${note}}`;
  }

  /** @type {(content: Content | undefined, key: string) => boolean} */
  function hasKey(content, key) {
    for (let i = 0; content && i < content.keys.length; i++) if (content.keys[i] === key) return true;
    return false;
  }

  /** @type {(object: object, chars: number, nesting: number) => string} */
  function previewWithin(object, chars, nesting) {
    try {
      object = unwrap(object);
      return objectPreview(object, shapeOf(object), chars, nesting);
    } catch {
      return "Object";
    }
  }

  /** @type {(fn: Function) => Content | undefined} */
  function faceOfFunction(fn) {
    try {
      return faceOf(fn);
    } catch {
      return undefined;
    }
  }

  /**
   * Strings bare, functions as their source, objects without their members.
   * @type {(value: any, chars: number) => string}
   */
  function describe(value, chars) {
    if (typeof value === "function") return truncate(functionText(value), chars);
    if (typeof value !== "object" || value === null) return truncate(primitiveText(value), chars);
    try {
      value = unwrap(value);
      return title(value, shapeOf(value), chars);
    } catch {
      // In a browser: a revoked proxy, a trap that throws, or another origin's window.
      return "Object";
    }
  }

  /** @type {(value: any) => string} */
  function preview(value) {
    if (typeof value === "string") return quoted(value, PREVIEW_CHARS);
    const face = typeof value === "function" ? faceOfFunction(value) : undefined;
    if (face) return face.form === "wrapper" ? wrapperText(face, PREVIEW_CHARS, MAX_NESTING) : `${face.name} {${face.keys[0]}: ${member(face.values[0])}}`;
    return typeof value !== "object" || value === null ? describe(value, PREVIEW_CHARS) : previewWithin(value, PREVIEW_CHARS, MAX_NESTING);
  }

  /**
   * CDP's subtype, else its type.
   * @type {(value: any) => string}
   */
  function typeOf(value) {
    if (typeof value !== "object") return typeof value === "function" && faceOfFunction(value) ? "object" : typeof value;
    if (value === null) return "null";
    try {
      const { kind } = shapeOf(unwrap(value));
      return kind === "boxed" ? "object" : kind;
    } catch {
      return "object";
    }
  }

  /**
   * What was thrown, in one line: `TypeError: x`.
   * @type {(thrown: unknown, chars: number) => string}
   */
  const thrownText = (thrown, chars) => (typeof thrown === "string" || typeOf(thrown) === "error" ? describe(thrown, chars) : "") || preview(thrown);

  /** @type {(thrown: any) => string} An error's cause and fields in braces, or "". */
  function errorDetails(thrown) {
    if (typeOf(thrown) !== "error") return "";
    const chars = 2 * PREVIEW_CHARS;
    const whole = previewWithin(thrown, chars, MAX_NESTING);
    return whole === describe(thrown, chars) ? "" : slice(whole, describe(thrown, chars >> 1).length + 1);
  }

  return { quote, truncate, functionName, member, describe, preview, typeOf, thrownText, errorDetails, faceOfFunction, hasKey };
}
