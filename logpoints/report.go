package logpoints

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Report is one evaluation of one [Part].
type Report struct {
	ID int
	// Passed says that the part's When held. Only then are there Values.
	Passed bool
	// Error is what When threw.
	Error string
	// Time is by the program's clock, unless that is faked.
	Time   time.Time
	Values []Value
	// Took is by how many whole milliseconds the clock moved during a timed part, which is right on average.
	Took time.Duration
	// Ticket is not 0 if Values lack something that only the engine can see, such as private
	// fields, and the program halts so that they can be completed: see helper/hidden.js.
	Ticket int
}

// Value is what one expression gave.
type Value struct {
	// Type is CDP's subtype, else its type: "number", "null", "array".
	// It is "unavailable" for a variable that is not set yet.
	Type string
	// Text is the value as it stands in a message: a string is bare.
	Text string
	// Preview is the value in at most 200 characters: a string is quoted.
	Preview string
	// JSON is the value within about 2,000 characters, and nil for undefined.
	// What JSON cannot say is an object with a "$" key, such as
	// {"$number":"NaN"} or {"$map":[["a",1]]}; "$more" counts what was cut.
	// An instance has its class in "$class", and "$note" says what was not read.
	JSON json.RawMessage
	// Error is what the expression threw. The value is then undefined.
	Error string
}

const undefined = "undefined"

var errTooShort = errors.New("fields are missing")

// Decode reads the payload of one call of the binding.
func Decode(payload string) (Report, error) {
	report, err := decodeReport([]byte(payload))
	if err != nil {
		return Report{}, fmt.Errorf("not a logpoint report: %w", err)
	}
	return report, nil
}

// stamp is a report's time and how long it took, in milliseconds. It is
// written as both in an array, as the time alone, or as the other alone with a minus.
type stamp struct{ at, took int64 }

func (s *stamp) UnmarshalJSON(data []byte) (err error) {
	at, took, both := strings.Cut(strings.Trim(string(data), "[]"), ",")
	if s.at, err = strconv.ParseInt(at, 10, 64); err == nil && both {
		s.took, err = strconv.ParseInt(took, 10, 64)
	} else {
		s.took = -s.at
	}
	return err
}

func decodeReport(payload []byte) (Report, error) {
	var (
		report Report
		when   stamp
	)
	header := []any{&report.ID, &when, &report.Passed, &report.Error}
	fields, err := decodeTuple(payload, len(header), header...)
	if err != nil {
		return report, err
	}
	report.Time, report.Took = time.UnixMilli(when.at), time.Duration(max(when.took, 0))*time.Millisecond
	if when.at <= 0 {
		report.Time = time.Now()
	}
	for _, field := range fields[len(header):] {
		if ticket, ok := bytes.CutPrefix(field, []byte(`{"ticket":`)); ok {
			report.Ticket, err = strconv.Atoi(strings.TrimSuffix(string(ticket), "}"))
			return report, err
		}
		value, err := decodeValue(field)
		if err != nil {
			return report, err
		}
		report.Values = append(report.Values, value)
	}
	return report, nil
}

func decodeValue(field json.RawMessage) (Value, error) {
	value := Value{Type: undefined, Text: undefined, Preview: undefined}
	if field[0] == '"' {
		err := json.Unmarshal(field, &value.Error)
		if strings.HasSuffix(value.Error, UnsetSuffix) {
			value = Value{Type: "unavailable", Text: Unavailable, Preview: Unavailable, JSON: json.RawMessage(`{"$unset":"` + Unavailable + `"}`)}
		}
		return value, err
	}
	_, err := decodeTuple(field, 2, &value.Type, &value.Preview, &value.JSON, &value.Text)
	if value.Type != "string" {
		value.Text = value.Preview
	}
	return value, err
}

// decodeTuple decodes the leading fields of an array into targets, and returns all its fields.
func decodeTuple(data []byte, required int, targets ...any) ([]json.RawMessage, error) {
	var fields []json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	if len(fields) < required {
		return nil, errTooShort
	}
	for i := range min(len(fields), len(targets)) {
		if err := json.Unmarshal(fields[i], targets[i]); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
