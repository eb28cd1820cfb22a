import { createRoot } from "react-dom/client";
import { Badge, Cart } from "./Cart.jsx";

const items = [{ name: "fig" }, { name: "yam" }];
createRoot(document.body).render([<Cart key="cart" label="figs" items={items} step={3} />, <Badge key="badge" prices={[1, 2]} />]);
