package sourcemaps_test

import (
	"fmt"
	"log"

	"stepgate/sourcemaps"
)

// A stack trace needs the way from generated code to its source, and a breakpoint the way back.
func Example() {
	m, err := sourcemaps.Parse([]byte(`{"version":3,"sources":["src/cart.ts"],"names":["total"],"mappings":"AAAA;AAIA,IAAMA"}`))
	if err != nil {
		log.Fatal(err)
	}

	// Lines and columns count from 0.
	if found, ok := m.Original(sourcemaps.Position{Line: 1, Column: 4}); ok {
		fmt.Println(m.Sources()[found.Source].Ref, found.Original, found.Name)
	}
	for _, span := range m.Spans(0, 4) {
		fmt.Println("line 4 is at", span.Start)
	}
	// Output:
	// src/cart.ts {4 6} total
	// line 4 is at {1 0}
	// line 4 is at {1 4}
}
