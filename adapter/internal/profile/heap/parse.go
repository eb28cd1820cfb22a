// Package heap reads a V8 heap snapshot as a stream, keeps a compact graph of
// it, and finds the paths that hold the objects which are new in it.
package heap

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// MaxBytes is the size of the largest heap whose snapshot is sure to be read. Nothing tells
// how many objects a heap has until its snapshot is made, so the caller must go by this.
const MaxBytes = 256 << 20

// A graph takes 16 bytes a node, 8 an edge, and 22 more a node for the search: about one and a half times the heap's size.
const (
	// V8's smallest objects have 12 bytes, and a reference has 4.
	maxNodes = MaxBytes / 12
	maxEdges = MaxBytes / 4
	// maxNameBytes is what is kept of a name, or of a string's value.
	maxNameBytes = 48
	// maxHeaderBytes bounds the description of the format, which has about 2 KB.
	maxHeaderBytes = 64 << 10
)

var errMalformed = errors.New("the heap snapshot is malformed")

type header struct {
	Meta struct {
		NodeFields     []string          `json:"node_fields"`
		NodeTypes      []json.RawMessage `json:"node_types"`
		EdgeFields     []string          `json:"edge_fields"`
		EdgeTypes      []json.RawMessage `json:"edge_types"`
		LocationFields []string          `json:"location_fields"`
	}
	NodeCount uint32 `json:"node_count"`
	EdgeCount uint32 `json:"edge_count"`
}

type parser struct {
	in *bufio.Reader
	header
	graph     *Graph
	lastOldID uint64
}

// Parse reads a snapshot up to the end of its strings. An object whose id is above lastOldID is new.
func Parse(snapshot io.Reader, lastOldID uint64) (*Graph, error) {
	p := &parser{in: bufio.NewReaderSize(snapshot, 64<<10), graph: &Graph{places: map[uint32]Place{}, constructors: map[uint32]Place{}}, lastOldID: lastOldID}
	// V8 writes the sections in this order. Those between them hold no strings.
	for _, section := range []struct {
		name string
		read func() error
	}{{"snapshot", p.readHeader}, {"nodes", p.readNodes}, {"edges", p.readEdges}, {"locations", p.readLocations}, {"strings", p.readStrings}} {
		err := p.skipTo(section.name)
		if err == nil {
			err = section.read()
		}
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("the heap snapshot ends before the end of its %s", section.name)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.graph, nil
}

// skipTo reads past the next key with that name.
func (p *parser) skipTo(name string) error {
	for {
		text, err := p.in.ReadSlice('"')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if string(text) == name+`"` {
			_, err = p.in.ReadSlice(':')
			return err
		}
	}
}

func (p *parser) readHeader() error {
	var text []byte
	for len(text) == 0 || bytes.Count(text, []byte("{")) != bytes.Count(text, []byte("}")) {
		part, err := p.in.ReadSlice('}')
		if err != nil {
			return err
		}
		if text = append(text, part...); len(text) > maxHeaderBytes {
			return errMalformed
		}
	}
	g := p.graph
	if json.Unmarshal(text, &p.header) != nil || len(p.Meta.NodeTypes) == 0 || len(p.Meta.EdgeTypes) == 0 || p.NodeCount == 0 ||
		json.Unmarshal(p.Meta.NodeTypes[0], &g.nodeKinds) != nil || json.Unmarshal(p.Meta.EdgeTypes[0], &g.edgeKinds) != nil {
		return errMalformed
	}
	if p.NodeCount > maxNodes || p.EdgeCount > maxEdges {
		return fmt.Errorf("the heap has %d objects and %d references, and at most %d and %d are read. Profile a freshly started program", p.NodeCount, p.EdgeCount, maxNodes, maxEdges)
	}
	return nil
}

// readRows reads an array of numbers as rows of fields, and passes on the wanted fields of each.
func (p *parser) readRows(fields, wanted []string, row func(values []uint64) bool) error {
	slots := make([]int, len(fields))
	for i, field := range fields {
		slots[i] = slices.Index(wanted, field)
	}
	for _, field := range wanted {
		if !slices.Contains(fields, field) {
			return errMalformed
		}
	}
	values := make([]uint64, len(wanted))
	var number uint64
	for field, inNumber := 0, false; ; {
		b, err := p.in.ReadByte()
		if err != nil {
			return err
		}
		if '0' <= b && b <= '9' {
			number, inNumber = number*10+uint64(b-'0'), true
			continue
		}
		if inNumber {
			if slots[field] >= 0 {
				values[slots[field]] = number
			}
			number, inNumber, field = 0, false, (field+1)%len(fields)
			if field == 0 && !row(values) {
				return errMalformed
			}
		}
		if b == ']' {
			return nil
		}
	}
}

// narrow saturates.
func narrow(value uint64) uint32 { return uint32(min(value, math.MaxUint32)) } //nolint:gosec // It is bounded.

func kindOf(value uint64, kinds []string) (uint8, bool) {
	return uint8(value & math.MaxUint8), value < min(uint64(len(kinds)), math.MaxUint8)
}

func (p *parser) readNodes() error {
	g := p.graph
	g.nodes = make([]node, 0, p.NodeCount)
	var edges uint64
	err := p.readRows(p.Meta.NodeFields, []string{"type", "name", "id", "self_size", "edge_count"}, func(v []uint64) bool {
		kind, ok := kindOf(v[0], g.nodeKinds)
		if !ok || len(g.nodes) == cap(g.nodes) {
			return false
		}
		// V8 gives its own objects odd ids.
		g.nodes = append(g.nodes, node{kind: kind, name: narrow(v[1]), isNew: v[2] > p.lastOldID, foreign: v[2]%2 == 0, size: narrow(v[3]), firstEdge: narrow(edges)})
		edges += uint64(narrow(v[4]))
		return true
	})
	if err == nil && (len(g.nodes) < cap(g.nodes) || edges != uint64(p.EdgeCount)) {
		return errMalformed
	}
	return err
}

// nodeAt turns an offset into the snapshot's array of nodes into a node's number.
func (p *parser) nodeAt(offset uint64) (uint32, bool) {
	n := narrow(offset / uint64(len(p.Meta.NodeFields)))
	return n, n < p.NodeCount
}

func (p *parser) readEdges() error {
	g := p.graph
	g.edges = make([]edge, 0, p.EdgeCount)
	err := p.readRows(p.Meta.EdgeFields, []string{"type", "name_or_index", "to_node"}, func(v []uint64) bool {
		kind, known := kindOf(v[0], g.edgeKinds)
		to, exists := p.nodeAt(v[2])
		if !known || kind >= 1<<kindBits || !exists || len(g.edges) == cap(g.edges) {
			return false
		}
		g.edges = append(g.edges, edge{label: narrow(v[1])<<kindBits | uint32(kind), to: to})
		return true
	})
	if err == nil && len(g.edges) < cap(g.edges) {
		return errMalformed
	}
	return err
}

func (p *parser) readLocations() error {
	return p.readRows(p.Meta.LocationFields, []string{"object_index", "script_id", "line", "column"}, func(v []uint64) bool {
		n, ok := p.nodeAt(v[0])
		if !ok {
			return false
		}
		g, place := p.graph, Place{int(narrow(v[1])), int(narrow(v[2])), int(narrow(v[3]))}
		if g.kind(n) == "closure" {
			g.places[n] = place
			return true
		}
		if earlier, seen := g.constructors[g.nodes[n].name]; seen && earlier != place {
			place = Place{}
		}
		g.constructors[g.nodes[n].name] = place
		return true
	})
}

// shownStrings marks the strings that an answer may show whatever their length: all but the values of the program's strings.
func (g *Graph) shownStrings() (shown []bool) {
	show := func(index uint32) {
		// Each string names a node or an edge, which bounds their number.
		if int(index) < len(g.nodes)+len(g.edges) {
			shown = append(shown, make([]bool, max(int(index)+1-len(shown), 0))...)
			shown[index] = true
		}
	}
	for _, n := range g.nodes {
		if g.nodeKinds[n.kind] != "string" {
			show(n.name)
		}
	}
	for e := range narrow(uint64(len(g.edges))) {
		if kind := g.edgeKind(e); kind != "element" && kind != "hidden" {
			show(g.edges[e].label >> kindBits)
		}
	}
	return shown
}

// readStrings keeps the start of each string, with its escapes as they are. Of a
// long value it keeps nothing; a short one may be the name of a module's export.
func (p *parser) readStrings() error {
	g := p.graph
	shown := g.shownStrings()
	for inString, escaped, room := false, false, 0; ; {
		b, err := p.in.ReadByte()
		switch {
		case err != nil:
			return err
		case !inString && b == ']':
			return nil
		case !inString:
			inString, room = b == '"', maxNameBytes
		case b == '"' && !escaped:
			index := len(g.nameEnds)
			if inString = false; index > len(g.nodes)+len(g.edges)+len(p.Meta.NodeFields) {
				return errMalformed
			}
			if room == 0 && (index >= len(shown) || !shown[index]) {
				g.names = g.names[:len(g.names)-maxNameBytes]
			}
			g.nameEnds = append(g.nameEnds, narrow(uint64(len(g.names))))
		default:
			if escaped = b == '\\' && !escaped; room > 0 {
				g.names, room = append(g.names, b), room-1
			}
		}
	}
}
