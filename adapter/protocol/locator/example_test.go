package locator_test

import (
	"errors"
	"fmt"
	"log"

	"stepgate/adapter/protocol/locator"
)

// Parse works out the strategy where the fields leave no doubt, and says what a locator lacks.
func Example() {
	spec, err := locator.Parse([]byte(`{"role": "button", "name": "Pay"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.By, spec.Value(), spec.Name)

	err = locator.Spec{By: locator.ByTestID}.Validate()
	fmt.Println(errors.Is(err, locator.ErrMissing))
	// Output:
	// role button Pay
	// true
}
