async function price(amount, currency = "EUR") {
  const cents = amount * 2;
  const rate = await seed(3);
  if (rate) {
    const cents = await seed("inner");
    keep(cents);
  }
  return cents * rate + currency;
}

function* pages(limit) {
  let seen = 0;
  for (let page = 1; page <= limit; page++) {
    const title = "page " + page;
    seen += yield title;
    keep(title);
  }
  return seen;
}

async function* ticks(from) {
  const next = from + 1;
  yield next;
  keep(next, from);
}

class Shop {
  stock = 5;
  async order({ count }) {
    const first = await price(count);
    const restock = async (extra) => {
      const total = this.stock + (await extra);
      return total;
    };
    this.stock = await restock(2);
    return first;
  }
  async idle(reason) {
    await reason;
    return reason;
  }
}

async function main() {
  const shop = new Shop();
  const bill = await shop.order({ count: seed(1) });
  await shop.idle("closed");
  const reader = pages(seed(2));
  keep(reader.next(), reader.next(10), reader.next(20));
  for await (const tick of ticks(seed(7))) {
    keep(tick);
  }
  for (const name of ["a", "b"]) {
    const length = await seed(name.length);
    keep(() => name + length);
  }
  try {
    await Promise.reject(seed("refused"));
  } catch (bill) {
    keep(bill);
  }
  return bill;
}

keep(price, pages, ticks);
finish(main());
