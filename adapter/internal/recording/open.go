package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"stepgate/adapter/internal/recording/format"
)

// Open indexes a recording. Of one that is cut off or damaged it reads the first part, and sets Damage.
// Its errors say "it" for the file.
func Open(source io.ReaderAt, size int64) (*Recording, error) {
	start, err := readHeader(source)
	if err != nil {
		return nil, err
	}
	if size > format.MaxFile {
		return nil, fmt.Errorf("it is larger than the %d MB that a recording can have", format.MaxFile>>20)
	}
	r := &Recording{source: source, calls: [][]Call{make([]Call, callsPerPage)}, cache: map[int32]*decoded{}}
	x := &indexer{Recording: r, files: map[string]*File{}, authors: map[authorKey]*Function{}}
	if at, err := x.readBlocks(start, size); err != nil {
		r.Damage = fmt.Sprintf("the recording %v, so only its first %d bytes were read", err, at)
	}
	for _, t := range r.Threads {
		slices.Sort(t.history)
	}
	for number, count := range r.End.Thinned {
		if site := r.Site(number); site != nil {
			site.Function.Author.Calls += count
			site.Function.Author.Thinned += count
		}
	}
	x.settleTests()
	return r, nil
}

// readHeader returns the offset of the first block.
func readHeader(source io.ReaderAt) (int64, error) {
	header := make([]byte, len(format.Magic)+12)
	n, err := source.ReadAt(header, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	line, _, whole := bytes.Cut(header[:n], []byte("\n"))
	digits, ours := bytes.CutPrefix(line, []byte(format.Magic))
	version, err := strconv.Atoi(string(bytes.TrimSuffix(digits, []byte("\r"))))
	switch {
	case !whole || !ours || err != nil:
		return 0, errors.New("it is not a stepgate recording. Give a file that record has saved")
	case bytes.HasSuffix(line, []byte("\r")):
		return 0, errors.New("its line endings were changed, as Git can do on Windows. Copy it again as a binary file")
	case version > format.Version:
		return 0, fmt.Errorf("it has format %d, and this stepgate reads up to %d. Update stepgate", version, format.Version)
	}
	return int64(len(line) + 1), nil
}

var (
	errCutOff  = errors.New("is cut off")
	errDamaged = errors.New("is damaged")
)

// readBlocks returns the offset at which it stopped.
func (x *indexer) readBlocks(at, size int64) (int64, error) {
	var payload []byte
	for raw := make([]byte, format.HeadSize); ; at += format.HeadSize + int64(len(payload)) {
		if n, _ := x.source.ReadAt(raw, at); n < len(raw) {
			return at, errCutOff
		}
		head := format.ReadHead(raw)
		if head.Length > format.MaxPayload {
			return at, errDamaged
		}
		if at+format.HeadSize+int64(head.Length) > size {
			return at, errCutOff
		}
		payload = slices.Grow(payload[:0], int(head.Length))[:head.Length]
		if n, _ := x.source.ReadAt(payload, at+format.HeadSize); n < len(payload) || !head.Matches(payload) || !x.add(head.Kind, payload, Time(at+format.HeadSize)) {
			return at, errDamaged
		}
		if head.Kind == format.EndBlock {
			return at, nil
		}
	}
}

// add reports false for a block that makes no sense.
func (x *indexer) add(kind format.BlockKind, payload []byte, at Time) bool {
	switch kind {
	case format.ScriptBlock:
		described := new(format.Script)
		if json.Unmarshal(payload, described) != nil || !described.Valid() || int(described.First) != format.FirstSite+len(x.sites) {
			return false
		}
		x.addScript(described)
	case format.ThreadBlock:
		thread := &Thread{Number: len(x.Threads)}
		x.Threads, x.states = append(x.Threads, thread), append(x.states, &threadState{tests: map[uint32]int32{}, handed: map[*Function]CallID{}})
		return json.Unmarshal(payload, &thread.Thread) == nil
	case format.EventsBlock:
		return x.addEvents(payload, at)
	case format.EndBlock:
		return json.Unmarshal(payload, &x.End) == nil
	}
	return true
}

type authorKey struct {
	file *File
	name string
	line int32
	top  bool
	// nth tells apart the functions of one name on one line.
	nth int
}

func (x *indexer) addScript(described *format.Script) {
	s, files := &script{}, make([]*File, len(described.Files))
	for i, file := range described.Files {
		if files[i] = x.files[file.Path]; files[i] == nil {
			files[i] = &File{File: file}
			x.files[file.Path], x.Files = files[i], append(x.Files, files[i])
		}
	}
	seen := map[authorKey]int{}
	for _, f := range described.Functions {
		function := &Function{Function: f, File: files[f.File]}
		if s.functions = append(s.functions, function); f.Outer != format.None {
			function.Outer = s.functions[f.Outer]
		}
		if f.Part {
			function.Author = function.Outer.Author
			continue
		}
		key := authorKey{file: function.File, name: f.Name, line: f.Line, top: f.Outer == format.None}
		seen[key]++
		if key.nth = seen[key]; x.authors[key] == nil {
			x.authors[key], x.Functions = function, append(x.Functions, function)
		}
		function.Author = x.authors[key]
	}
	for _, v := range described.Variables {
		variable := &Variable{Variable: v, Function: s.functions[v.Function]}
		s.variables, variable.Function.Variables = append(s.variables, variable), append(variable.Function.Variables, variable)
	}
	for _, function := range s.functions {
		for _, param := range function.Function.Params {
			function.Params = append(function.Params, s.variables[param])
		}
	}
	x.addSites(s, described, files)
}

func (x *indexer) addSites(s *script, described *format.Script, files []*File) {
	sites := make([]Site, len(described.Sites))
	for i := range sites {
		site, d := &sites[i], &described.Sites[i]
		site.Site, site.Number, site.script = d, described.First+int32(i), s
		site.File, site.Function, site.Statement = files[d.File], s.functions[d.Function], &sites[d.Statement]
		s.sites, site.File.Sites = append(s.sites, site), append(site.File.Sites, site)
		switch {
		case d.Kind.Assigns():
			site.Variable = s.variables[d.Variable]
			site.Variable.Sites = append(site.Variable.Sites, site)
		case d.Kind == format.Enter:
			site.Function.Enter = site
		case d.Kind == format.Call:
			site.Statement.Calls = append(site.Statement.Calls, site)
			if d.Effect {
				site.Function.Effects = append(site.Function.Effects, site)
			}
		case d.Kind == format.Write && strings.HasPrefix(d.Key, "#"):
			x.hasPrivateFields = true
		}
	}
	x.sites = append(x.sites, s.sites...)
}
