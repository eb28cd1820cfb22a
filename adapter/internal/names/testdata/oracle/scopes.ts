const unit = seed("cm");
let calls = 0;

function pick(row) {
  const label = "outer";
  let width = seed(1);
  if (row) {
    const { title: label, size: [width, height = 9] } = row;
    keep(label, width, height);
    {
      const label = seed("innermost");
      keep(label);
    }
    keep(label);
  }
  width += 2;
  calls++;
  return label + width + unit;
}

function loops(list) {
  const later = [];
  let item = seed("none");
  for (let index = 0; index < 2; index++) {
    const item = list[index];
    let note;
    if (index === 0) note = "first";
    later.push(() => {
      return item + index + note;
    });
    keep(item);
  }
  for (const [index, item] of [[7, "x"], [8, "y"]]) {
    const pair = index + item;
    keep(pair);
  }
  for (const key in { left: 1 }) {
    item = key;
  }
  return later.map((read) => read()).join(item);
}

function counter(step, { start = 10, ...others } = {}, ...rest) {
  let count = start;
  const advance = (times) => {
    const step = times * 2;
    count += step;
    return count + arguments.length;
  };
  advance(step);
  [count, step] = [step, count];
  keep(others, rest, count, step);
  return advance;
}

function branches(kind) {
  let result = "unset";
  switch (kind) {
    case "a": {
      const kind = seed(1);
      result = "a" + kind;
      break;
    }
    default:
      result = "other";
  }
  try {
    throw { code: seed(7) };
  } catch ({ code: result }) {
    keep(result);
  }
  try {
    throw seed("thrown");
  } catch (kind) {
    keep(kind);
  }
  let spare = seed(1);
  keep(spare);
  spare = 2;
  const doubled = kind + kind;
  const size = result?.length ?? 0;
  keep(size);
  return doubled;
}

keep(pick, loops, counter, branches);
pick({ title: "inner", size: [5] });
loops(["p", "q"]);
counter(3, { start: 20, extra: true }, "more")(4);
branches("a");
{
  const unit = seed("inch");
  keep(unit);
}
keep(unit, calls);
