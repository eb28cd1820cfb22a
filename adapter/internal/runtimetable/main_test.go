package main

import (
	"os"
	"strings"
	"testing"
)

func TestTableIsUpToDate(t *testing.T) {
	written, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.ReplaceAll(string(written), "\r\n", "\n"), "\n\n"+table()) {
		t.Fatal("docs/runtimes.md differs from what the hosts declare: run make docs")
	}
}
