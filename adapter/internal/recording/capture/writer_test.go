package capture

import (
	"bytes"
	"errors"
	"strings"
	"syscall"
	"testing"

	"stepgate/adapter/internal/recording"
	"stepgate/adapter/internal/recording/format"
)

// smallDisk takes room bytes.
type smallDisk struct {
	bytes.Buffer
	room int
}

func (d *smallDisk) Write(data []byte) (int, error) {
	n, _ := d.Buffer.Write(data[:min(len(data), d.room-d.Len())])
	if n < len(data) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestAFullDiskLeavesWhatWasWritten(t *testing.T) {
	disk := &smallDisk{room: 400}
	w := newWriter(disk, 16)
	w.script(&format.Script{
		First: format.FirstSite, Files: []format.File{{Path: "a.js"}}, Functions: []format.Function{{Outer: format.None}}, Sites: []format.Site{{Kind: format.Step}},
	})
	w.json(format.ThreadBlock, format.Thread{})
	for range 100 {
		w.events(0, []byte{format.FirstSite << 2})
	}
	size, err := w.finish(format.End{})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("it ended with %v", err)
	}
	r, err := recording.Open(bytes.NewReader(disk.Bytes()), size)
	if err != nil || r.Events == 0 || r.Events >= 100 || !strings.Contains(r.Damage, "cut off") {
		t.Errorf("it opened as %+v, %v", r, err)
	}
}
