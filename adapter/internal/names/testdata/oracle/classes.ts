class Meter {
  unit = "kWh";
  static made = 0;
  report = (prefix) => {
    const text = prefix + this.unit;
    return text;
  };
  constructor(reading) {
    this.reading = reading;
    Meter.made++;
  }
  get doubled() {
    const twice = this.reading * 2;
    return twice;
  }
  label(list) {
    const plain = list.map((n) => {
      return n + 1;
    });
    return plain.map((n) => {
      const text = n + this.unit;
      return text;
    });
  }
  static create(reading) {
    const meter = new this(reading);
    return meter;
  }
}

class SmartMeter extends Meter {
  online = true;
  constructor(reading, owner) {
    super(reading + 1);
    const greeting = "hello " + owner;
    this.owner = owner;
    keep(greeting);
  }
  label(list) {
    const labels = super.label(list);
    for (const label of labels) {
      keep(() => label + this.owner);
      keep(label);
    }
    return labels;
  }
}

class Gauge extends Meter {
  constructor(level) {
    super(level);
    keep(level);
  }
}

const panel = {
  name: "hall",
  show(meter) {
    const inner = function (suffix) {
      return this.unit + suffix;
    };
    return inner.call(meter, this.name);
  },
};

const first = Meter.create(seed(4));
keep(first.doubled, first.report("in "), panel.show(first));
const second = new SmartMeter(seed(6), "ann");
keep(second.label([1]), new Gauge(seed(2)));
