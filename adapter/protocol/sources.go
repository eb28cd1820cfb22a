package protocol

// Requests about scripts and their sources.
var (
	ListScripts           = Command[ListScriptsArgs, List[Script]]{Name: "list_scripts", Effect: Observe, Needs: NeedsSession}
	GetSource             = Command[GetSourceArgs, Source]{Name: "get_source", Effect: Observe, Needs: NeedsSession}
	GetScriptSource       = Command[GetScriptSourceArgs, ScriptSource]{Name: "get_script_source", Effect: Observe, Needs: NeedsRunning}
	ResolveSourcePosition = Command[ResolvePositionArgs, ResolvedPosition]{Name: "resolve_source_position", Effect: Observe, Needs: NeedsSession}
	SearchSource          = Command[SearchArgs, Found]{Name: "search_source", Effect: Observe}
)

// Location is a place in a source file. File is relative to the session's
// working folder when it lies inside it, else absolute, and a URL only for a
// source that is not on disk.
type Location struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// ListScriptsArgs filters ListScripts.
type ListScriptsArgs struct {
	MappedOnly  *bool  `json:"mapped_only,omitempty" desc:"Default true"`
	URLIncludes string `json:"url_includes,omitempty"`
	Limit       int    `json:"limit,omitempty"`
	Offset      int    `json:"offset,omitempty" min:"0"`
	InSession
}

// Script is a piece of generated code that a target has loaded.
type Script struct {
	ScriptID            string   `json:"script_id"`
	SessionID           TargetID `json:"session_id"`
	URL                 string   `json:"url"`
	SourceMapURL        string   `json:"source_map_url,omitempty"`
	HasMap              bool     `json:"has_map"`
	LoadError           string   `json:"load_error,omitempty"`
	Warning             string   `json:"warning,omitempty"`
	OriginalSources     []string `json:"original_sources,omitempty"`
	OriginalSourceCount int      `json:"original_source_count"`
}

// TextRange pages through a text that is too long for one answer.
type TextRange struct {
	StartLine   int `json:"start_line,omitempty"`
	StartColumn int `json:"start_column,omitempty" min:"0"`
	EndLine     int `json:"end_line,omitempty"`
}

// GetSourceArgs names an original file.
type GetSourceArgs struct {
	File string `json:"file"`
	TextRange
	InTarget
	InSession
}

// FileName implements FileNaming.
func (a GetSourceArgs) FileName() string { return a.File }

// Source is the text of an original file.
type Source struct {
	File      string   `json:"file"`
	ScriptID  Nullable `json:"script_id"`
	SessionID TargetID `json:"session_id"`
	ScriptURL Nullable `json:"script_url"`
	// Origin is "source_map", "disk", or "script" for code that has neither.
	Origin    string `json:"origin"`
	LineCount int    `json:"line_count"`
	Source    string `json:"source"`
	Note      string `json:"note,omitempty"`
	Warning   string `json:"warning,omitempty"`
	// Session is set where the file chose it among several.
	Session string `json:"session,omitempty"`
}

// GetScriptSourceArgs names a script.
type GetScriptSourceArgs struct {
	ScriptID string `json:"script_id"`
	TextRange
	InTarget
	InSession
}

// ScriptSource is a script's generated text.
type ScriptSource struct {
	ScriptID  string   `json:"script_id"`
	SessionID TargetID `json:"session_id"`
	Source    string   `json:"source"`
	Note      string   `json:"note,omitempty"`
}

// ResolvePositionArgs names a place in an original file.
type ResolvePositionArgs struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty" min:"0"`
	InSession
}

// FileName implements FileNaming.
func (a ResolvePositionArgs) FileName() string { return a.File }

// ResolvedPosition lists the generated places of an original one.
type ResolvedPosition struct {
	Query      Location            `json:"query"`
	Candidates []GeneratedLocation `json:"candidates"`
}

// GeneratedLocation is a place in a script.
type GeneratedLocation struct {
	ScriptID  string   `json:"script_id"`
	SessionID TargetID `json:"session_id"`
	ScriptURL string   `json:"script_url"`
	Line      int      `json:"line"`
	Column    int      `json:"column"`
	// Session is set where several are open.
	Session string `json:"session,omitempty"`
}

// SearchArgs are the arguments of SearchSource. Without a session it covers all, or with none open the working folder.
type SearchArgs struct {
	Query  string `json:"query"`
	Regex  bool   `json:"regex,omitempty"`
	Glob   string `json:"glob,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty" min:"0"`
	InSession
}

// Found is a page of the lines that match a query, by file and line. Total counts them all.
type Found struct {
	Matches []SourceLine `json:"matches"`
	Total   int          `json:"total"`
	Note    string       `json:"note,omitempty"`
}

// SourceLine is a line of a source file. Session is set where sessions have different working folders.
type SourceLine struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Session string `json:"session,omitempty"`
}
