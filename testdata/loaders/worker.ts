import { Cart, Size } from "./cart.ts";

const total = new Cart([{ price: 21, size: Size.Large }]).total();
postMessage(total); // @post
close();
