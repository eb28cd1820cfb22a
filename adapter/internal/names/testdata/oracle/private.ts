class Till {
  #cents = 250;
  #log = [];
  #options = { value: 1 };
  static #opened = 0;
  constructor(name) {
    this.name = name;
    Till.#opened += 1;
  }
  #round(amount) {
    const whole = Math.round(amount);
    return whole;
  }
  get #euros() {
    return this.#cents / 100;
  }
  add(amount) {
    this.#cents += this.#round(amount);
    [amount].forEach((each) => {
      this.#log.push(each);
      keep(each);
    });
    return this.#euros + this.#options.value;
  }
}

class Safe {
  #cents = seed(9000);
  take(amount) {
    this.#cents -= amount;
    return amount;
  }
}

const till = new Till("front");
keep(till.add(seed(5.2)), new Safe().take(seed(100)));
