package launch

import (
	"bytes"
	"regexp"
	"sync"
)

var devToolsBanner = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`DevTools listening on (ws://\S+)\r?\n`) })

// portNews is what a browser has said of its debugging port.
type portNews struct {
	address string
	failed  bool
}

// read takes the end of the browser's stderr, which may stop in the middle of a line.
func (n *portNews) read(log []byte) {
	if n.address != "" {
		return
	}
	if match := devToolsBanner().FindSubmatch(log); match != nil {
		n.address = string(match[1])
	}
	n.failed = n.failed || bytes.Contains(log, []byte("Cannot start http server for devtools"))
}
