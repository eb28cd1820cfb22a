import { withTax } from "../../lib/rates";

function Row({ size }: { size: number }) {
  const doubled = size * 2; // @row
  return <li>{doubled}</li>;
}

export default async function Basket({ searchParams }: { searchParams: Promise<{ count?: string }> }) {
  const { count = "3" } = await searchParams;
  const subtotal = 7 * Number(count);
  const buyer = { id: 5, name: "Ann" };
  console.log("quoting", subtotal); // @stop

  async function order(form: FormData) {
    "use server";
    const note = form.get("note");
    console.log("ordering", note, subtotal, buyer.id); // @action
  }

  return (
    <form action={order}>
      <h1>{withTax(subtotal)}</h1> {/* @heading */}
      <Row size={subtotal} />
      <input name="note" />
    </form>
  );
}
