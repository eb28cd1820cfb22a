package traffic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stepgate/adapter/protocol"
)

func scripts(origin string, n int) (entries []protocol.NetworkEntry) {
	for i := range n {
		entries = append(entries, protocol.NetworkEntry{URL: fmt.Sprintf("%s/%d.js", origin, i), Type: "Script", Status: 200, Finished: true})
	}
	return entries
}

func TestOnlyADevServersLoadedScriptsFold(t *testing.T) {
	list := func(args protocol.NetworkArgs) (lines []string) {
		entries := slices.Concat(scripts("http://localhost:1", 8), scripts("https://cdn.test", 5), scripts("http://localhost:2", 2))
		entries[1].Status, entries[2].Type = 404, "Fetch"
		for i := range entries {
			entries[i].Seq = int64(i + 1)
		}
		for _, item := range Page(entries, args, 0).Items {
			lines = append(lines, fmt.Sprint(item.URL, " ", item.Count))
		}
		return lines
	}
	all := list(protocol.NetworkArgs{})
	if want := []string{"http://localhost:1/1.js 0", "http://localhost:1/2.js 0", "http://localhost:1/* 6"}; len(all) != 10 || !slices.Equal(all[:3], want) {
		t.Errorf("the list is %q", all)
	}
	if filtered := list(protocol.NetworkArgs{Type: "Script"}); len(filtered) != 15 {
		t.Errorf("a filtered list is %q", filtered)
	}
	if first := list(protocol.NetworkArgs{Paging: protocol.Paging{Since: new(int64(0)), Limit: 2}}); first[0] != "http://localhost:1/0.js 0" {
		t.Errorf("a cursor skips a script: %q", first)
	}
}

func TestATranscriptCountsWhatWasDropped(t *testing.T) {
	messages := NewMessages()
	messages.Add("a", Sent, "first")
	for range maxMessages - 1 {
		messages.Add("b", Sent, "other")
	}
	messages.Add("a", Received, "two\nlines")
	if got := strings.Split(messages.Transcript("a", 2), "\n"); !slices.Equal(got, []string{"(1 older messages were dropped)", "< two", "  lines"}) {
		t.Errorf("the transcript is %q", got)
	}
}
