import { useState } from "react";

export function Cart({ label, items, step = 1 }) { // @head
  const [count, setCount] = useState(2); // @state
  const names = items.map((item) => {
    return item.name; // @callback
  });
  const total = count * step;
  const add = () => {
    const next = count + step;
    setCount(next); // @add
  };
  const title = label.toUpperCase() + total; // @title
  return <button id="react" onClick={add} title={title}>{names.join()}</button>; // @render
}

export function useTotal(prices, rate) {
  const [extra] = useState(0);
  const sum = prices.reduce((all, price) => all + price, 0);
  return { gross: sum * rate + extra }; // @hook
}

export const Badge = (props) => {
  const { gross } = useTotal(props.prices, 2);
  return <b>{gross}</b>; // @badge
};
