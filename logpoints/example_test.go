package logpoints_test

import (
	"fmt"
	"log"

	"stepgate/logpoints"
)

// A template names the expressions to read, and makes the message from their values.
func Example() {
	template, err := logpoints.Parse("{cart.length} items for {format({ cents })}")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", template.Expressions())

	// In a debugger these come from Decode, once the breakpoint with the template's Condition has been hit.
	fmt.Println(template.Render([]logpoints.Value{{Type: "number", Text: "3"}, {Type: "string", Text: "$21.00"}}))
	// Output:
	// ["cart.length" "format({ cents })"]
	// 3 items for $21.00
}
