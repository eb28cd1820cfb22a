package launch

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

func readProc(pid int, name string) []byte {
	data, _ := os.ReadFile(procPath(pid, name))
	return data
}

// numberedEntries returns the numbers that name entries of a folder under /proc.
func numberedEntries(dir string) []int {
	entries, _ := os.ReadDir(dir)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// processTable lists the live processes.
func processTable() (table []processEntry, err error) {
	pids := numberedEntries("/proc")
	if len(pids) == 0 {
		return nil, errors.New("/proc cannot be read")
	}
	for _, pid := range pids {
		if p, ok := lookUpProcess(pid); ok {
			table = append(table, p)
		}
	}
	return table, nil
}

// lookUpProcess reads a process's entry. ok is false if it has ended, reaped or not.
func lookUpProcess(pid int) (p processEntry, ok bool) {
	// These count from the field after the name, which can itself hold spaces and parentheses.
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	stat := readProc(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	// While other threads are still ending, a zombie holds its files and ports.
	return p, fields[state] != "X" && (fields[state] != "Z" || fields[threads] != "1")
}

// rawEnvironment returns the variables that a process started with, each ended by a zero byte.
func rawEnvironment(pid int) []byte { return readProc(pid, "environ") }
