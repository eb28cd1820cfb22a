package launch

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// browserPatience is how long the bootloader holds a browser's parent for us.
const browserPatience = 10 * time.Second

// startedBrowser is a child of one of the launch's Node processes.
type startedBrowser struct {
	PID int    `json:"pid"`
	URL string `json:"url"`
}

// admitBrowser has a browser attached to, and then makes the file that its parent waits for.
func (l *lobby) admitBrowser(browser startedBrowser) {
	ctx, cancel := context.WithTimeout(l.open, browserPatience)
	defer cancel()
	attach := l.onBrowser.Load()
	if endpoint, err := ParseURL(browser.URL, false); err == nil && attach != nil && *attach != nil {
		(*attach)(ctx, endpoint.URL)
	}
	// Without the file, the parent goes on when its patience ends.
	_ = os.WriteFile(filepath.Join(l.dir, "browser-"+strconv.Itoa(browser.PID)), nil, 0o600)
}
