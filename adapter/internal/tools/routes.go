// Package tools answers the custom requests of package protocol, which agents call as
// tools. Each area has a file, and trace and profile have package watch.
package tools

import (
	"stepgate/adapter/internal/backend"
	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/internal/tools/search"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
)

var (
	maskText    = dispatch.MaskURLs.And("text", policy.RedactText)
	maskCommand = dispatch.MaskURLs.And("command", policy.RedactCommand)
)

// Routes lists the tools.
func Routes() []dispatch.Route {
	return []dispatch.Route{
		dispatch.Tool(protocol.LaunchNode, launchNode, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.AttachNode, attachNode, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.LaunchChrome, launchChrome, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.AttachChrome, attachChrome, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.CloseSession, closeSession, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.ListSessions, listSessions, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.ListProcesses, listProcesses, maskCommand, dispatch.Shorten),
		dispatch.Tool(protocol.ListTargets, listTargets, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.SelectTarget, selectTarget, dispatch.MaskURLs, dispatch.Shorten, dispatch.LetsGo),

		dispatch.Tool(protocol.ListScripts, listScripts, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetSource, getSource, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.SearchSource, search.Source, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Recall, askRecording, dispatch.MaskURLs.And("tree", policy.RedactURLs), dispatch.Shorten),
		dispatch.Tool(protocol.GetScriptSource, getScriptSource, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.ResolveSourcePosition, resolveSourcePosition, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),

		// In turn, so that two calls at once do not both find a place free.
		dispatch.Tool(protocol.SetBreakpoint, setBreakpoint, dispatch.MaskURLs, dispatch.Shorten, dispatch.Prepares, dispatch.Order(dapconn.InTurn), dispatch.Spans),
		dispatch.Tool(protocol.RemoveBreakpoint, removeBreakpoint, dispatch.MaskURLs, dispatch.Shorten, dispatch.LetsGo, dispatch.Spans),
		dispatch.Tool(protocol.ListBreakpoints, listBreakpoints, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.SetPauseOnExceptions, setPauseOnExceptions, dispatch.MaskURLs, dispatch.Shorten, dispatch.Prepares),

		dispatch.Tool(protocol.WaitForPause, waitForPause, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Resume, resume, dispatch.MaskURLs, dispatch.Shorten, dispatch.LetsGo),
		dispatch.Tool(protocol.StepOver, stepper(backend.StepOver), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.StepInto, stepper(backend.StepInto), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.StepOut, stepper(backend.StepOut), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.RequestPause, requestPause, dispatch.MaskURLs, dispatch.Shorten),

		dispatch.Tool(protocol.GetCallStack, getCallStack, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetScope, getScope, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetObjectProperties, getObjectProperties, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Evaluate, evaluate, dispatch.MaskURLs, dispatch.Shorten, dispatch.CodeIn("expression")),

		dispatch.Tool(protocol.GetConsoleLogs, getConsoleLogs, maskText, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.ClearConsole, clearConsole, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.GetNodeOutput, getNodeOutput, maskText, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.GetLogpointHits, getLogpointHits, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.GetTimeline, getTimeline, maskText, dispatch.Shorten),

		dispatch.Tool(protocol.GetNetworkRequests, getNetworkRequests, dispatch.MaskURLs, dispatch.Shorten, dispatch.Spans),
		dispatch.Tool(protocol.GetRequestBody, getRequestBody, dispatch.MaskURLs, dispatch.Whole, dispatch.Spans),
		dispatch.Tool(protocol.GetResponseBody, getResponseBody, dispatch.MaskURLs, dispatch.Whole, dispatch.Spans),

		dispatch.Tool(protocol.Navigate, navigate, dispatch.MaskURLs, dispatch.Shorten, dispatch.CodeIn("url")),
		dispatch.Tool(protocol.Reload, reload, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetURL, getURL, dispatch.MaskURLs.UnlessMayRunCode(), dispatch.Shorten),

		dispatch.Tool(protocol.Screenshot, screenshot, dispatch.MaskURLs, dispatch.Whole),
		dispatch.Tool(protocol.PageSnapshot, onpage.Read((*browser.Page).Snapshot), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.QuerySelector, onpage.Read((*browser.Page).Query), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetElementHTML, onpage.Read((*browser.Page).HTML), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Locate, onpage.Read((*browser.Page).Locate), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.SuggestLocator, onpage.Read((*browser.Page).Suggest), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.GetFormState, getFormState, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.WaitFor, waitFor, dispatch.MaskURLs, dispatch.Shorten),

		dispatch.Tool(protocol.ClickWith, onpage.Input((*browser.Page).Click), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Hover, onpage.Input((*browser.Page).Hover), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Drag, onpage.Input((*browser.Page).Drag), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.UploadFile, uploadFile, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.TypeText, onpage.Input((*browser.Page).TypeText), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.PressKey, onpage.Input((*browser.Page).PressKey), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Fill, onpage.Input((*browser.Page).Fill), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Check, onpage.Input((*browser.Page).Check), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.Uncheck, onpage.Input((*browser.Page).Uncheck), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.SelectOption, onpage.Input((*browser.Page).Select), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.HandleDialog, handleDialog, dispatch.MaskURLs, dispatch.Shorten),

		dispatch.Tool(protocol.Emulate, emulate, dispatch.MaskURLs, dispatch.Shorten, dispatch.Prepares),
		dispatch.Tool(protocol.MockRequest, mockRequest, dispatch.MaskURLs, dispatch.Shorten, dispatch.Prepares),

		dispatch.Tool(protocol.GetCookies, onpage.Read((*browser.Page).Cookies), dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.SetCookies, onpage.Read((*browser.Page).SetCookies), dispatch.MaskURLs, dispatch.Shorten, dispatch.Prepares),
		dispatch.Tool(protocol.ExportStorageState, exportStorageState, dispatch.MaskURLs, dispatch.Shorten),
		dispatch.Tool(protocol.LoadStorageState, loadStorageState, dispatch.MaskURLs, dispatch.Shorten),
	}
}
