package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

func parse(a *app, args []string) (*kong.Context, error) {
	options := []kong.Option{
		kong.Name("stepgate"),
		kong.Description(description),
		kong.Vars{"version": "stepgate " + buildVersion(), "toolSets": strings.Join(slices.Sorted(maps.Keys(toolSets)), ",")},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
		kong.Help(printHelp),
		kong.KindMapper(reflect.Bool, switchMapper{}),
		kong.PostBuild(skipEmptyVariables),
	}
	for _, name := range commandsFor(args) {
		options = append(options, commands[name])
	}
	parser, err := kong.New(a, options...)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 && args[0] == "-V" {
		args = []string{"--version"}
	}
	if wantsDAPTools(args) {
		args = dropUnknownFlags(parser, args)
	}
	return parser.Parse(args)
}

// commandsFor names the commands that args could mean. An agent starts the
// server with flags alone, and reading every command's tags would add a third to its start-up.
func commandsFor(args []string) []string {
	asksForMore := func(arg string) bool { return commands[arg] != nil || arg == "--help" || arg == "-h" }
	if len(args) == 0 || strings.HasPrefix(args[0], "--") && !slices.ContainsFunc(args, asksForMore) {
		return []string{"mcp"}
	}
	return slices.Sorted(maps.Keys(commands))
}

func wantsDAPTools(args []string) bool {
	line := " " + strings.Join(args, " ") + " "
	return strings.Contains(line, " --tools dap ") || strings.Contains(line, " --tools=dap ")
}

// dropUnknownFlags warns of each flag that stepgate lacks, and of its value.
// Configurations for the server that --tools dap replaces may carry any.
func dropUnknownFlags(parser *kong.Kong, args []string) []string {
	known := map[string]bool{}
	for _, flag := range slices.Concat(parser.Model.Flags, parser.Model.DefaultCmd.Flags) {
		known["--"+flag.Name], known["--no-"+flag.Name], known["-"+string(flag.Short)] = true, true, true
	}
	var kept []string
	dropping := false
	for _, arg := range args {
		if arg == "-V" {
			arg = "--version"
		}
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") {
			if dropping = !known[name]; dropping {
				fmt.Fprintf(os.Stderr, "stepgate: warning: ignoring the unknown flag %s\n", name)
			}
		}
		if !dropping {
			kept = append(kept, arg)
		}
	}
	return kept
}

// skipEmptyVariables makes an empty variable count as unset, since client
// configurations often pass one for a setting that was left blank.
func skipEmptyVariables(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), func(name string) bool {
				value, set := os.LookupEnv(name)
				return set && value == ""
			})
			flag.Envs = flag.Tag.Envs
		}
		return next(nil)
	})
}

// switchMapper reads booleans in every spelling that the tools we replace accept.
type switchMapper struct{}

func (switchMapper) IsBool() bool { return true }

func (switchMapper) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	word := "true"
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		word = ctx.Scan.Pop().String()
	}
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "1", "true", "yes", "on":
		target.SetBool(true)
	case "0", "false", "no", "off":
		target.SetBool(false)
	default:
		return fmt.Errorf("%q is neither on (1, true, yes) nor off (0, false, no)", word)
	}
	return nil
}

// port is a TCP port to listen on. 0, or "auto", picks a free one.
type port struct {
	number int
	given  bool
	auto   bool
}

func (p *port) UnmarshalText(text []byte) error {
	if string(text) == "auto" {
		*p = port{given: true, auto: true}
		return nil
	}
	number, err := strconv.ParseUint(string(text), 10, 16)
	if err != nil {
		return errors.New(strconv.Quote(string(text)) + " is not a port: give a number up to 65535, or auto")
	}
	*p = port{number: int(number), given: true}
	return nil
}
