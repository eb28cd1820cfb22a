/* exported createCaptures */

/**
 * @typedef {object} Bounds
 * @property {number} chars Roughly the most JSON text for the whole value.
 * @property {number} stringChars The most for one string.
 * @property {number} depth Objects nested deeper become `{"$cut": description}`.
 * @property {number} width The most members of one object.
 */

/**
 * Writes values as bounded JSON. What JSON has no form for becomes an object
 * with one `$` key, so that NaN is not "NaN" and 1n is not 1.
 * @param {ReturnType<typeof createShapes>} shapes
 * @param {ReturnType<typeof createPreviews>} previews
 * @param {ReturnType<typeof createContents>} contents
 */
function createCaptures(shapes, previews, contents) {
  const { unwrap, placeholderOf, valueOf } = contents;
  const { bare, hasOwn, shapeOf, keysOf, eachEntry, descriptorOf, sizeOf } = shapes;
  const { quote, truncate, functionName, describe, faceOfFunction, hasKey } = previews;
  const NAME_CHARS = 200;

  /** @typedef {{bounds: Bounds, room: number, cut: boolean, path: object[]}} Writer */

  /** @type {(tag: string, text: string) => string} */
  const tagged = (tag, text) => `{"$${tag}":${quote(text)}}`;

  /** @type {(writer: Writer, json: string) => string} */
  function spend(writer, json) {
    writer.room -= json.length + 1;
    return json;
  }

  /** @type {(writer: Writer, text: string) => string} */
  function writeString(writer, text) {
    const { stringChars } = writer.bounds;
    let chars = writer.room < stringChars ? (writer.room < 20 ? 20 : writer.room) : stringChars;
    let json = quote(truncate(text, chars));
    // Escapes can make the text six times as long.
    if (json.length > 2 * chars + 40) json = quote(truncate(text, (chars = (chars / 6) | 0)));
    if (text.length > chars) writer.cut = true;
    return spend(writer, json);
  }

  /** @type {(writer: Writer, value: any, depth: number) => string} */
  function write(writer, value, depth) {
    switch (typeof value) {
      case "string":
        return writeString(writer, value);
      case "boolean":
        return spend(writer, `${value}`);
      case "number":
        return spend(writer, value - value === 0 ? describe(value, NAME_CHARS) : tagged("number", `${value}`));
      case "undefined":
        return spend(writer, '{"$undefined":true}');
      case "function":
        if (faceOfFunction(value)) break;
        return spend(writer, tagged("function", functionName(value)));
      case "bigint":
      case "symbol":
        return spend(writer, tagged(typeof value, describe(value, NAME_CHARS)));
    }
    if (value === null) return spend(writer, "null");
    const placeholder = placeholderOf(value);
    if (placeholder) return spend(writer, placeholder.json);
    for (let i = 0; i < depth; i++) {
      if (writer.path[i] === value) return spend(writer, tagged("circular", describe(value, NAME_CHARS)));
    }
    writer.path[depth] = value;
    try {
      return writeObject(writer, unwrap(value), depth + 1);
    } catch {
      return spend(writer, tagged("unreadable", "Object"));
    }
  }

  /** @type {(writer: Writer, object: object, key: PropertyKey, name: string, depth: number) => string} */
  function writeMember(writer, object, key, name, depth) {
    const descriptor = descriptorOf(object, key);
    return write(writer, descriptor && valueOf(object, descriptor, name), depth);
  }

  /** @type {(object: object, kind: string, content: Content | undefined) => string} The member that says what an object is. A plain one has none. */
  function heading(object, kind, content) {
    if (kind !== "object") return `"$${kind}":${quote(describe(object, NAME_CHARS))}`;
    return content === undefined || content.name === "Object" ? "" : `"$class":${quote(truncate(content.name, NAME_CHARS))}`;
  }

  /** @type {(writer: Writer, object: object, depth: number) => string} */
  function writeObject(writer, object, depth) {
    const face = typeof object === "function" ? faceOfFunction(object) : undefined;
    const shape = face ? { kind: "object", name: face.name } : shapeOf(object);
    const { kind, name } = shape;
    const isList = kind === "array" || kind === "typedarray";
    const isCollection = kind === "map" || kind === "set";
    const isTooDeep = depth > writer.bounds.depth;
    const content = face ?? (isTooDeep ? undefined : contents.of(object, shape));
    const hasKeys = content !== undefined || kind === "object" || kind === "error";
    if (!isList && !isCollection && !hasKeys) return spend(writer, tagged(kind, describe(object, NAME_CHARS)));
    if (isTooDeep) {
      writer.cut = true;
      return spend(writer, tagged("cut", describe(object, NAME_CHARS)));
    }
    writer.room -= isCollection ? 12 : 3;
    let body = content ? spend(writer, heading(object, kind, content)) : "";
    let written = 0;
    const hasRoom = () => writer.room > 0 && written < writer.bounds.width;
    /** @type {(json: string) => void} */
    const add = (json) => {
      body += body === "" ? json : `,${json}`;
      written++;
    };

    let total = sizeOf(object, kind) ?? 0;
    if (isList) {
      while (written < total && hasRoom()) add(writeMember(writer, object, written, "Object", depth));
    } else if (isCollection) {
      eachEntry(object, kind, (key, value) => {
        if (!hasRoom()) return false;
        add(kind === "set" ? write(writer, value, depth) : `[${write(writer, key, depth)},${write(writer, value, depth)}]`);
        return true;
      });
    } else {
      const own = content?.own === "none" ? { first: [], total: 0 } : keysOf(object);
      total = own.total + (content?.keys.length ?? 0);
      /** @type {(key: string) => string} */
      const label = (key) => spend(writer, quote(truncate(key, NAME_CHARS)));
      const addContent = () => {
        for (let i = 0; content && i < content.keys.length && hasRoom(); i++) add(`${label(content.keys[i])}:${write(writer, content.values[i], depth)}`);
      };
      if (content?.own === "after") addContent();
      for (let i = 0; i < own.first.length && hasRoom(); i++) {
        const key = own.first[i];
        if (hasKey(content, key) && kind === "error") total--;
        else if (hasOwn(object, key)) add(`${label(key)}:${writeMember(writer, object, key, name, depth)}`);
      }
      if (content?.own !== "after") addContent();
      if (content?.note) body += `${body && ","}${spend(writer, `"$note":${quote(content.note)}`)}`;
    }
    if (written < total) {
      writer.cut = true;
      add(hasKeys ? `"$more":${total - written}` : `{"$more":${total - written}}`);
    }
    return hasKeys ? `{${body}}` : isList ? `[${body}]` : `{"$${kind}":[${body}]}`;
  }

  return {
    /** @type {(value: unknown, bounds: Bounds) => {json: string, cut: boolean}} */
    capture(value, bounds) {
      const writer = { bounds, room: bounds.chars, cut: false, path: bare([]) };
      return { json: write(writer, value, 0), cut: writer.cut };
    },
  };
}
