package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/adapter/protocol/locator"
)

// triggerFlags say what to make happen once a program is being watched.
type triggerFlags struct {
	HTTP     string   `name:"http" placeholder:"URL" help:"Send this request, and stop when it is answered."`
	Method   string   `placeholder:"GET" help:"The request's method."`
	Header   []string `placeholder:"'NAME: VALUE'" sep:"none" help:"A header of the request."`
	Body     string   `placeholder:"TEXT" help:"The request's body."`
	Repeat   uint     `placeholder:"N" help:"Send the request this many times."`
	Click    string   `placeholder:"CSS" help:"Click this element of the page."`
	Evaluate string   `placeholder:"EXPR" help:"Evaluate this in the program."`
	Step     []string `placeholder:"JSON" sep:"none" help:"One step of a flow, such as '{\"fill\":{\"label\":\"Name\",\"value\":\"Ann\"}}'; as often as you like."`
}

// trigger returns nil where no flag asks for one.
func (f triggerFlags) trigger() (*protocol.Trigger, error) {
	trigger := protocol.Trigger{Evaluate: f.Evaluate}
	if len(f.Step) > 0 {
		steps := make([]protocol.Step, len(f.Step))
		for i, text := range f.Step {
			if json.Unmarshal([]byte(text), &steps[i]) != nil {
				return nil, fmt.Errorf(`--step %s: expected a JSON object, such as {"click":{"text":"Save"}}`, text)
			}
		}
		trigger.Steps = &steps
	}
	if f.Click != "" {
		trigger.Click = &protocol.Element{Spec: locator.Spec{CSS: f.Click}}
	}
	if f.HTTP != "" {
		trigger.HTTP = &protocol.HTTPTrigger{URL: f.HTTP, Method: f.Method, Headers: map[string]string{}, Repeat: int(f.Repeat)}
		if f.Body != "" {
			trigger.HTTP.Body = f.Body
		}
		for _, header := range f.Header {
			name, value, ok := strings.Cut(header, ":")
			if !ok {
				return nil, fmt.Errorf("--header %s: expected 'NAME: VALUE'", header)
			}
			trigger.HTTP.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	} else if f.Method != "" || f.Body != "" || f.Repeat > 0 || len(f.Header) > 0 {
		return nil, errors.New("--method, --header, --body and --repeat describe a request; give its URL with --http")
	}
	if trigger == (protocol.Trigger{}) {
		return nil, nil //nolint:nilnil // No trigger is no error.
	}
	return &trigger, nil
}
