package ownercli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// activityCommand is `stepgate activity`.
type activityCommand struct {
	listing
	Search []string `placeholder:"WORDS" sep:"none" help:"Only the entries that hold all of these words."`
	Export bool     `help:"Print JSON that is fit to pass on: no arguments, paths, names or ids."`
}

// Run prints JSON newest first, and a table with the newest nearest the prompt.
func (c *activityCommand) Run(ctx context.Context) error {
	gateway, err := c.remote()
	if err != nil {
		return err
	}
	entries, err := gateway.Activity(ctx, strings.Join(c.Search, " "), c.Export)
	if err != nil {
		return err
	} else if c.JSON || c.Export {
		return printJSON(entries)
	}
	var rows [][]string
	for _, e := range slices.Backward(entries) {
		if e.To != "" {
			e.Event += ": " + e.To
		}
		if e.Repeats > 0 {
			e.Event += fmt.Sprintf(" (%d times)", e.Repeats+1)
		}
		rows = append(rows, []string{e.Time.Local().Format(time.DateTime), strings.TrimSpace(e.Client + " " + e.ClientName), e.Event, e.Outcome, e.Detail})
	}
	return printTable("TIME\tCLIENT\tEVENT\tOUTCOME\tDETAIL", rows, "No entries.")
}
