package recall_test

import (
	"bytes"
	"os"
	"testing"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
	"stepgate/adapter/internal/recording/recall"
	"stepgate/adapter/protocol"
)

// resealed gives each block the checksum of what it holds now, so that damage gets past that check.
func resealed(file []byte) []byte {
	start := bytes.IndexByte(file, '\n') + 1
	out, rest := bytes.Clone(file[:start]), file[start:]
	for len(rest) >= format.HeadSize {
		head := format.ReadHead(rest)
		end := min(format.HeadSize+int(head.Length), len(rest))
		out, rest = format.AppendBlock(out, head.Kind, rest[format.HeadSize:end]), rest[end:]
	}
	return out
}

// askAll reports whether the file opened, and how many questions had an answer.
func askAll(file []byte) (opened bool, answered int) {
	r, err := recording.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return false, 0
	}
	run := recall.Run{Recording: r, Name: "fuzzed"}
	recall.Summarize(run, &protocol.Recorded{}, recall.AnswerBytes)
	for _, args := range []protocol.RecallArgs{
		{Ask: protocol.AskCalls},
		{Ask: protocol.AskCalls, Function: "lineTotal", When: "product.price > 4"},
		{Ask: protocol.AskLine, File: "prices.js", Line: 26},
		{Ask: protocol.AskOrigin, File: "invoice.test.js", Line: 17, Name: "bill.gross"},
		{Ask: protocol.AskChanges, File: "prices.js", Line: 13, Name: "product"},
		{Ask: protocol.AskCompare, With: "adds tea"},
	} {
		if _, err := recall.Ask(run, args, recall.AnswerBytes, func(string) (recall.Run, error) { return run, os.ErrNotExist }); err == nil {
			answered++
		}
	}
	return true, answered
}

func saved(t testing.TB) []byte {
	t.Helper()
	file, err := os.ReadFile("../../../../cmd/stepgate/internal/e2e/recording/testdata/format-1.recording")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func FuzzReader(f *testing.F) {
	f.Add(uint16(0), []byte{})
	f.Add(uint16(9000), []byte{0xff, 0, 9})
	whole := saved(f)
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		file := bytes.Clone(whole)
		copy(file[int(at)%len(file):], damage)
		if opened, answered := askAll(resealed(file)); len(damage) == 0 && (!opened || answered != 6) {
			t.Errorf("the whole file answered %d questions", answered)
		}
	})
}

func TestEveryFirstPartOfAFileOpens(t *testing.T) {
	whole := saved(t)
	for length := len(format.Magic) + 2; length < len(whole); length += 97 {
		if opened, _ := askAll(whole[:length]); !opened {
			t.Fatalf("its first %d bytes do not", length)
		}
	}
}
