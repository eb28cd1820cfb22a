enum Colour { Red, Green = 5, Blue }
enum Mode { Fast = "fast", Slow = "slow" }
const enum Level { Low = 1, High = Low << 2, Top }

function paint(colour, level) {
  const name = Colour[colour];
  let mode = Mode.Slow;
  if (level >= Level.High) {
    const name = "bright";
    mode = Mode.Fast;
    keep(name);
  }
  return name + mode;
}

keep(paint, paint(seed(Colour.Blue), seed(Level.Top)));
