package mcpserver

import (
	"slices"

	"stepgate/adapter/protocol"
)

func browserTools() []Tool {
	return slices.Concat(
		chapter("Browser",
			expose(protocol.LaunchChrome, "Start Chrome with a temporary profile, and load url."),
			expose(protocol.AttachChrome, "Attach to Chrome, Edge or Electron by its debugging port.").Changing(),
			expose(protocol.SelectTarget, "Switch to another page of list_targets. Drops breakpoints.").Changing(),
			expose(protocol.Navigate, "Load a URL. Like every page action, returns at once with any pause or dialog that it causes."),
			exposeWord(protocol.Reload, "reloaded", "Reload without waiting. Breakpoints stay."),
			expose(protocol.GetURL, "The page's URL."),
			expose(protocol.PageSnapshot, "The page as compact text, with a ref on whatever can be clicked or filled."),
			exposeAs(protocol.Screenshot, "Picture the page or an element: an image, or a file at path.", showPicture),
			expose(protocol.ClickWith, "Click by ref, CSS selector or locator, with real mouse events."),
			expose(protocol.Hover, "Move the mouse onto an element."),
			expose(protocol.Drag, "Drag with the mouse, or by HTML drag and drop. from and to are locators, as for click."),
			expose(protocol.TypeText, "Focus an element and insert text. With by=text, the text to find goes in name."),
			expose(protocol.PressKey, "Press a key in the focused element."),
			expose(protocol.HandleDialog, "Answer the open alert, confirm or prompt."),
			expose(protocol.Locate, "Find elements, and the components that rendered them. by names the field that holds the value; name narrows a role. Text matches by substring unless exact."),
			expose(protocol.WaitFor, "Wait until a locator is in a state (default visible)."),
			expose(protocol.QuerySelector, "The first match of a CSS selector, with its node_id."),
			expose(protocol.GetElementHTML, "An element's HTML."),
			expose(protocol.SuggestLocator, "Sturdy locators for an element."),
			expose(protocol.Emulate, "Change the page's screen, locale or speed. Calls add up until clear."),
		),
		chapter("Forms",
			expose(protocol.Fill, "Replace a field's text."),
			expose(protocol.Check, "Turn a checkbox or radio button on."),
			expose(protocol.Uncheck, "Turn a checkbox off."),
			expose(protocol.SelectOption, "Choose in a <select>; several options need multiple."),
			expose(protocol.UploadFile, "Give files to a file input, or to what opens its chooser."),
			expose(protocol.GetFormState, "The values of named form controls."),
		),
		chapter("Network and storage",
			expose(protocol.GetNetworkRequests, "A page's or a Node program's outgoing requests, each with the source line that made it."),
			expose(protocol.GetRequestBody, "What a request sent."),
			expose(protocol.GetResponseBody, "What a request received, or the messages of a WebSocket or EventSource."),
			expose(protocol.MockRequest, "Answer or fail the page's requests whose URL holds url (* is a wildcard), until clear. Lists the mocks' hits."),
			expose(protocol.GetCookies, "Cookies, without the values of secret ones."),
			expose(protocol.SetCookies, "Set cookies; each needs url or domain."),
			expose(protocol.ExportStorageState, "Save cookies and localStorage to a Playwright storage-state file."),
			expose(protocol.LoadStorageState, "Add a storage-state file's cookies, and its localStorage for this origin."),
		),
	)
}

// showPicture makes an image block of a screenshot, since base64 in text is of no use to a model.
func showPicture(args protocol.ScreenshotArgs, picture protocol.Picture) Answer {
	if picture.Saved != "" || args.Encoding == "base64" {
		return Answer{Value: picture}
	}
	image := picture.Data
	picture.Data = nil
	return Answer{Value: picture, Image: image, MIMEType: "image/" + picture.Format}
}
