package heap_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"stepgate/adapter/internal/profile/heap"
)

// In this heap the top-level variable cache holds an old Map with two new items. A third is held only weakly.
const snapshot = `{"snapshot":{"meta":{
"node_fields":["type","name","id","self_size","edge_count","detachedness"],"node_types":[["synthetic","object","hidden"],"string"],
"edge_fields":["type","name_or_index","to_node"],"edge_types":[["context","element","internal","weak"],"string_or_number","node"],
"location_fields":["object_index","script_id","line","column"]},"node_count":7,"edge_count":6},
"nodes":[0,0,1,0,1,0
,1,1,3,16,2,0
,2,2,5,16,0,0
,1,3,7,16,3,0
,1,4,101,4000,0,0
,1,4,103,4000,0,0
,1,4,105,4000,0,0],
"edges":[1,1,6
,2,5,12
,0,6,18
,1,0,24
,1,1,30
,3,0,36],
"trace_tree":[[1,2,[]]],"samples":[],
"locations":[24,9,2,7],
"strings":["\"]\\",
"system / Context","system / NativeContext","Map","\u00e9","previous","cache"]}`

func named(class string, at heap.Place) string {
	if at == (heap.Place{Script: 9, Line: 2, Column: 7}) {
		return class + "tude"
	}
	return class
}

func TestHoldersOfASnapshotThatArrivesByteByByte(t *testing.T) {
	graph, err := heap.Parse(iotest.OneByteReader(strings.NewReader(snapshot)), 100)
	if err != nil {
		t.Fatal(err)
	}
	want := heap.Holder{Path: "cache", Variable: "cache", Type: "Map", Bytes: 8000, Objects: 2, Of: "2 étude"}
	if holders, alive := graph.Holders(named); len(holders) != 1 || holders[0] != want || alive != 8000 {
		t.Errorf("got %+v, and %d bytes alive", holders, alive)
	}
}

func TestSnapshotsThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		strings.Split(snapshot, `,1,1,30`)[0]:                                   "ends before the end of its edges",
		strings.Replace(snapshot, `"node_count":7`, `"node_count":70000000`, 1): "at most 22369621",
		strings.Replace(snapshot, `,3,0,36]`, `,3,0,42]`, 1):                    "malformed",
	} {
		if _, err := heap.Parse(strings.NewReader(text), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheDensestHeapWithinTheLimitIsRead(t *testing.T) {
	// Node keeps a number that is no integer in 16 bytes.
	header, _, _ := strings.Cut(snapshot, `"nodes"`)
	header = strings.Replace(header, `"node_count":7,"edge_count":6`, fmt.Sprintf(`"node_count":%d,"edge_count":%d`, heap.MaxBytes/16, heap.MaxBytes/8), 1)
	if _, err := heap.Parse(strings.NewReader(header), 0); err == nil || !strings.Contains(err.Error(), "ends before the end of its nodes") {
		t.Errorf("the parser did not go on to the nodes: %v", err)
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add(snapshot)
	f.Fuzz(func(t *testing.T, text string) {
		graph, err := heap.Parse(strings.NewReader(text), 100)
		if err != nil {
			return
		}
		holders, alive := graph.Holders(named)
		for _, holder := range holders {
			if alive -= holder.Bytes; alive < 0 {
				t.Fatalf("the holders hold more than there is: %+v", holders)
			}
		}
	})
}
