import { Priority, spare } from "./levels";

const enum Size { Small, Large = 4 }

class Meter {
  unit = "kWh";
  #cents = 250;
  label(list: number[], due?: number) {
    this.#cents += 5;
    return list.map((n) => {
      const text = n + this.unit; // @arrow
      return text + due + Size.Large + Priority.Urgent;
    });
  }
}

function pick(row: { title: string }) {
  const label = "outer";
  if (row) {
    const { title: label } = row;
    console.log(label); // @inner
  }
  return label; // @outer
}

async function price(n: number) {
  const cents = n * 2; // @first
  const rate = await Promise.resolve(3); // @await
  return cents * rate; // @priced
}

async function order() {
  const first = await price(1); // @call
  console.log(first); // @ordered
}

pick({ title: "inner" });
new Meter().label([4, 5], 30);
order();
