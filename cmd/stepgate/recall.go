package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/recorded"
	"stepgate/cmd/stepgate/internal/table"
)

var _ = command("recall", "Ask a saved recording for calls, values, or where a value came from.", &recallCommand{})

type recallCommand struct {
	Ask   string   `arg:"" enum:"calls,line,origin,changes,compare" help:"calls, line, origin, changes or compare."`
	Place string   `arg:"" optional:"" help:"FILE:LINE; for calls, FILE, FILE#function or #function."`
	Names []string `arg:"" optional:"" sep:"none" help:"For origin and changes, a variable or member on that line. For line, the expressions to show."`

	Recording string `short:"r" placeholder:"FILE" help:"The file from stepgate record --save."`
	Test      string `placeholder:"NAME" help:"Only the tests whose names contain this."`
	Hit       uint   `placeholder:"N" help:"Which pass through the line. The default is the last."`
	When      string `placeholder:"EXPR" help:"Only the passes or calls at which this is true."`
	Function  string `placeholder:"NAME" help:"For calls, only those of this function."`
	Under     uint   `placeholder:"ID" help:"For calls, those below the call with this [id]."`
	Depth     uint   `placeholder:"N" help:"For calls, how many levels to show."`
	With      string `placeholder:"FILE|TEST" help:"For compare, another recording, or another test's name."`
	JSON      bool   `name:"json" help:"Print what the recall tool returns."`
}

func (c *recallCommand) Help() string {
	return "The program does not run again.\n\n" +
		"    stepgate record --save run.recording -- npm test\n" +
		"    stepgate recall -r run.recording calls src/cart.ts#total --when 'items.length > 2'\n" +
		"    stepgate recall -r run.recording line src/cart.ts:11 sum item.price\n" +
		"    stepgate recall -r run.recording origin test/cart.test.ts:17 bill.total\n" +
		"    stepgate recall -r run.recording changes src/cart.ts:30 options\n" +
		"    stepgate recall -r run.recording compare --with good.recording"
}

var fileAndLine = regexp.MustCompile(`^(.+):(\d{1,9})$`)

func (c *recallCommand) arguments() (protocol.RecallArgs, error) {
	args := protocol.RecallArgs{
		Ask: c.Ask, Recording: c.Recording, Test: c.Test, Hit: int(c.Hit), When: c.When, Function: c.Function, Under: int(c.Under), Depth: int(c.Depth), With: c.With,
	}
	place := fileAndLine.FindStringSubmatch(c.Place)
	if place != nil {
		args.File = place[1]
		args.Line, _ = strconv.Atoi(place[2])
	}
	switch c.Ask {
	case protocol.AskCalls:
		if place != nil || len(c.Names) > 0 {
			return args, errors.New("calls takes FILE, FILE#function or #function, and no line")
		}
		file, function, _ := strings.Cut(c.Place, "#")
		args.File, args.Function = file, cmp.Or(function, c.Function)
	case protocol.AskCompare:
		if c.Place != "" || c.With == "" {
			return args, errors.New("compare takes no place, and needs --with: another recording, or another test's name")
		}
	case protocol.AskLine:
		if args.Values = c.Names; place == nil {
			return args, errors.New("line needs FILE:LINE, as in: stepgate recall line src/cart.ts:11 total")
		}
	default:
		if place == nil || len(c.Names) != 1 {
			return args, fmt.Errorf("%s needs FILE:LINE and one name, as in: stepgate recall %[1]s src/cart.ts:11 cart", c.Ask)
		}
		args.Name = c.Names[0]
	}
	const howToSave = "Save one with stepgate record --save FILE -- COMMAND, and name it with --recording FILE"
	if c.Recording == "" {
		return args, errors.New("recall needs a saved recording. " + howToSave)
	} else if _, err := os.Stat(c.Recording); errors.Is(err, os.ErrNotExist) {
		return args, fmt.Errorf("there is no file %s. %s", c.Recording, howToSave)
	}
	return args, nil
}

func (c *recallCommand) Run(ctx context.Context, a *app) error {
	args, err := c.arguments()
	if err != nil {
		return err
	}
	answer, err := ask(ctx, a, nil, protocol.Recall, args)
	switch {
	case err != nil:
		return cmp.Or(signalExit(ctx), errors.New(table.Printable(err.Error())))
	case c.JSON:
		return printJSON(answer)
	}
	recorded.PrintAnswer(table.New(os.Stdout), args, answer)
	return nil
}
