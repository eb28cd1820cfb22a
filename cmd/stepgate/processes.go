package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"stepgate/adapter/protocol"
	"stepgate/cmd/stepgate/internal/table"
)

var _ = command("processes", "List your JavaScript processes, with their ports.", &processesCommand{})

type processesCommand struct {
	JSON bool `name:"json" help:"Print what the list_processes tool returns."`
}

func (c *processesCommand) Run(ctx context.Context, a *app) error {
	list, err := ask(ctx, a, nil, protocol.ListProcesses, protocol.None{})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(list)
	}
	var rows [][]string
	for _, process := range list.Processes {
		ports := make([]string, len(process.Ports))
		for i, number := range process.Ports {
			ports[i] = strconv.Itoa(number)
		}
		if process.InspectorPort != 0 {
			ports = append(ports, strconv.Itoa(process.InspectorPort)+"(inspector)")
		}
		rows = append(rows, []string{strconv.Itoa(process.PID), strings.Join(ports, ","), process.Cwd, strings.Join(strings.Fields(process.Command), " ")})
	}
	table.New(os.Stdout).Table([]string{"PID", "PORTS", "FOLDER", "COMMAND"}, rows)
	if list.Note != "" {
		fmt.Fprintln(os.Stderr, list.Note)
	}
	return nil
}
