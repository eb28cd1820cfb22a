package values

import (
	"github.com/chromedp/cdproto/runtime"

	"stepgate/adapter/internal/cdp"
)

// Remote is a value as the runtime describes it.
type Remote = runtime.RemoteObject

// Refusal is the failure of a call that the runtime received and would not carry out.
type Refusal = cdp.Error

// ErrClosed is the result of a call to a target whose connection has ended.
var ErrClosed = cdp.ErrClosed
