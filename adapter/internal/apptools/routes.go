// Package apptools answers the requests that only the tool set of --tools cdp sends,
// in sessions that have no debugger.
package apptools

import (
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

var maskText = dispatch.MaskURLs.And("text", policy.RedactText)

// Routes lists the requests.
func Routes() []dispatch.Route {
	return []dispatch.Route{
		dispatch.Tool(protocol.AppTargets, listAppTargets, dispatch.MaskURLs, dispatch.Whole),
		// In turn, so that two first uses of a target make one session.
		dispatch.Tool(protocol.AppOpen, openAppTarget, dispatch.MaskURLs, dispatch.Whole, dispatch.Unaudited, dispatch.Order(dapconn.InTurn)),
		dispatch.Tool(protocol.AppSnapshot, onpage.Read((*browser.Page).Markup), dispatch.MaskURLs, dispatch.Whole),
		dispatch.Tool(protocol.AppQuery, onpage.Read((*browser.Page).Markup), dispatch.MaskURLs, dispatch.Whole),
		dispatch.Tool(protocol.AppConsole, getAppConsole, maskText, dispatch.Whole),
		dispatch.Tool(protocol.AppNetwork, getAppRequests, dispatch.MaskURLs, dispatch.Whole),
		dispatch.Tool(protocol.AppType, onpage.Input((*browser.Page).TypeAtFocus), dispatch.MaskURLs, dispatch.Whole),
		dispatch.Tool(protocol.AppEvaluate, evaluateInApp, dispatch.MaskURLs, dispatch.Whole, dispatch.CodeIn("expression")),
	}
}
