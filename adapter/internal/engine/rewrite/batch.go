package rewrite

import (
	"errors"
	"strconv"
	"strings"

	"stepgate/logpoints"
)

// ExaminedHits is how many of a site's hits are all sent. Of later ones, the last of
// each batch are, and those at which a value changes its kind. hooks.js has the same number.
const ExaminedHits = 50_000

// Batch is what one call of the binding carries.
type Batch struct {
	Realm int
	// Open says that the realm may be keeping reports back, until a batch that is not.
	Open    bool
	Reports []Report
}

// Report is a pass through a site, or the end of a call.
type Report struct {
	logpoints.Report
	// Passes counts this one, and those before it that were like it and are left out.
	Passes int
	// Call is the same for the start and the end of a call, and unique in a thread.
	Call int64
}

// IsBatch tells a batch from the report of a breakpoint's condition.
func IsBatch(payload string) bool {
	return payload != "" && strings.IndexByte(signs, payload[0]) >= 0
}

const signs = "+-"

// Decode reads a sign and a realm's number, and then a line "passes call report" for each report.
func Decode(payload string) (batch Batch, err error) {
	head, lines, _ := strings.Cut(payload, "\n")
	batch.Open = strings.HasPrefix(head, "+")
	if batch.Realm, err = strconv.Atoi(strings.TrimLeft(head, signs)); err != nil {
		return batch, err
	}
	for line := range strings.Lines(lines) {
		passes, rest, _ := strings.Cut(line, " ")
		call, encoded, _ := strings.Cut(rest, " ")
		var report Report
		var failures [3]error
		report.Passes, failures[0] = strconv.Atoi(passes)
		report.Call, failures[1] = strconv.ParseInt(call, 10, 64)
		report.Report, failures[2] = logpoints.Decode(encoded)
		if err := errors.Join(failures[:]...); err != nil {
			return batch, err
		}
		batch.Reports = append(batch.Reports, report)
	}
	return batch, nil
}
