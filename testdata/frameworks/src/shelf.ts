import { NgFor } from "@angular/common";
import { Component, input, signal } from "@angular/core";

@Component({ selector: "app-shelf", imports: [NgFor], templateUrl: "./shelf.html" })
export class Shelf {
  label = input("shelf");
  count = signal(2);
  plain = 7;
  items = [{ id: 1, name: "fig", tags: ["a"] }, { id: 2, name: "yam", tags: ["b"] }];

  add(amount: number) {
    const before = this.count();
    this.count.set(before + amount); // @add
  }
}

@Component({
  selector: "app-root",
  imports: [Shelf],
  template: `
    <app-shelf />
    @for (word of words; track word) {
      <u>{{ word.trim() }}</u> <!-- @inline -->
    }
  `,
})
export class Root {
  words = ["one"];
}
