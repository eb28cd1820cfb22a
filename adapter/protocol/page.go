package protocol

import "strings"

// needsPage is what every request to a live page needs.
const needsPage = NeedsBrowser | NeedsRunning

// Requests that address a page as a whole.
var (
	Navigate     = Command[NavigateArgs, Navigated]{Name: "navigate", Effect: Act, Needs: needsPage}
	Reload       = Command[ReloadArgs, None]{Name: "reload", Effect: Act, Needs: needsPage}
	GetURL       = Command[InSession, PageURL]{Name: "get_url", Effect: Observe, Needs: needsPage}
	PressKey     = Command[PressKeyArgs, Pressed]{Name: "press_key", Effect: Act, Needs: needsPage}
	HandleDialog = Command[HandleDialogArgs, DialogHandled]{Name: "handle_dialog", Effect: Act, Needs: needsPage}
	Screenshot   = Command[ScreenshotArgs, Picture]{Name: "screenshot", Effect: Observe, Needs: needsPage}
	PageSnapshot = Command[SnapshotArgs, Snapshot]{Name: "page_snapshot", Effect: Observe, Needs: needsPage}
)

// The codes of failures in a page.
const (
	CodeNavigationFailed Code = "navigation_failed"
	// CodeDialogOpen means that the page can do nothing until HandleDialog is called.
	CodeDialogOpen      Code = "dialog_open"
	CodeNoDialog        Code = "no_dialog"
	CodeInvalidLocator  Code = "invalid_locator"
	CodeInvalidSelector Code = "invalid_selector"
	// CodeWrongElement means that the element is not of a kind that the request works on.
	CodeWrongElement Code = "wrong_element"
	// CodeNotInteractable means that the element is hidden, covered, disabled or read-only.
	CodeNotInteractable Code = "not_interactable"
)

// NavigateArgs are the arguments of Navigate.
type NavigateArgs struct {
	URL       string `json:"url"`
	Wait      string `json:"wait,omitempty" enum:"load,domcontentloaded,networkidle,none"`
	TimeoutMS int    `json:"timeout_ms,omitempty"`
	InSession
}

// Effect implements Escalating: any other kind of URL can run the caller's code or read files.
func (a NavigateArgs) Effect() Effect {
	url := strings.ToLower(a.URL)
	if strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://") || url == "about:blank" {
		return Act
	}
	return RunCode
}

// Navigated is the result of Navigate.
type Navigated struct {
	// URL is the final one, or after an interruption the latest.
	URL  string `json:"url"`
	Wait string `json:"wait"`
	// Status is the document's HTTP status, where that is an error.
	Status int `json:"status,omitempty"`
	LoadInterruption
}

// LoadInterruption is what stopped a page from loading.
type LoadInterruption struct {
	// PausedSession repeats that of Interruption.
	PausedSession string `json:"paused_session,omitempty"`
	Interruption
}

// ReloadArgs are the arguments of Reload.
type ReloadArgs struct {
	Hard bool `json:"hard,omitempty" desc:"Bypass the cache"`
	InSession
}

// PageURL is the result of GetURL.
type PageURL struct {
	URL string `json:"url"`
}

// PressKeyArgs are the arguments of PressKey.
type PressKeyArgs struct {
	Key string `json:"key" desc:"Enter, Tab, ArrowDown, a, Control+a…"`
	InTarget
	InSession
}

// Pressed is the result of PressKey.
type Pressed struct {
	Pressed string `json:"pressed"`
	Interruption
}

// HandleDialogArgs are the arguments of HandleDialog.
type HandleDialogArgs struct {
	Accept bool `json:"accept"`
	// Text answers a prompt. Nil keeps the prompt's default.
	Text *string `json:"text,omitempty"`
	InSession
}

// DialogHandled is the result of HandleDialog. Its Interruption is what the page did next.
type DialogHandled struct {
	// Handled is the type of the dialog.
	Handled  string `json:"handled"`
	Accepted bool   `json:"accepted"`
	Interruption
}

// ScreenshotArgs are the arguments of Screenshot.
type ScreenshotArgs struct {
	FullPage bool   `json:"full_page,omitempty"`
	Path     string `json:"path,omitempty"`
	Format   string `json:"format,omitempty" enum:"png,jpeg"`
	Quality  int    `json:"quality,omitempty" max:"100"`
	// Encoding tells the MCP server to leave the picture in the text.
	Encoding string `json:"encoding,omitempty" enum:"base64"`
	// Element, if it is not empty, limits the picture to one element.
	Element
	InTarget
	InSession
}

// Effect implements Escalating: whoever can write any file can run code.
func (a ScreenshotArgs) Effect() Effect {
	if a.Path != "" {
		return RunCode
	}
	return Observe
}

// Picture is a screenshot, or the place where it was saved.
type Picture struct {
	Format string `json:"format,omitempty"`
	Data   []byte `json:"base64,omitempty"`
	Saved  string `json:"saved,omitempty"`
	Bytes  int    `json:"bytes,omitempty"`
	Note   string `json:"note,omitempty"`
}

// SnapshotArgs are the arguments of PageSnapshot.
type SnapshotArgs struct {
	// Selector limits the snapshot to one element.
	Selector string `json:"selector,omitempty"`
	// Offset is a number of lines to skip.
	Offset int `json:"offset,omitempty" min:"0"`
	InTarget
	InSession
}

// Snapshot is the accessibility tree as text: one node a line, children indented.
type Snapshot struct {
	URL      string `json:"url"`
	Title    string `json:"title"`
	Snapshot string `json:"snapshot"`
	Note     string `json:"note,omitempty"`
}

// SetInterruption fills in the Interruption that a result embeds.
func (i *Interruption) SetInterruption(to Interruption) { *i = to }
