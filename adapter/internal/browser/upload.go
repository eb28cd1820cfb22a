package browser

import (
	"context"
	"path/filepath"
	"time"

	"stepgate/adapter/internal/backend/v8/cdp"
	"stepgate/adapter/protocol"
)

// chooserPatience is how long a page that runs may take from a click to opening its file chooser.
const chooserPatience = 3 * time.Second

// Upload plans to give files to an input, or to the chooser that a click on the element opens. Their paths are absolute.
func (p *Page) Upload(ctx context.Context, named protocol.Element, files []string) (Action[protocol.Uploaded], error) {
	if len(files) == 0 {
		return Action[protocol.Uploaded]{}, protocol.Errorf(protocol.CodeMissingArg, "paths is empty; name a file")
	}
	var at aimed
	action, err := plan(ctx, p, named, func(e element) (uploaded protocol.Uploaded, deed func(context.Context) error, err error) {
		for _, file := range files {
			uploaded.Uploaded = append(uploaded.Uploaded, filepath.Base(file))
		}
		input, err := e.object(ctx, "planUpload", e.id, len(files))
		if err != nil {
			return uploaded, nil, err
		}
		if input != "" {
			uploaded.Into, err = e.selector(ctx, named)
			return uploaded, func(ctx context.Context) error {
				return e.page.dispatch(ctx, "DOM.setFileInputFiles", cdp.Params{"objectId": input, "files": files})
			}, err
		}
		at, err = e.aimed(ctx, named, toPress)
		uploaded.Into = at.selector
		return uploaded, func(ctx context.Context) error { return e.choose(ctx, at.selector, files) }, err
	})
	action.Embedded = at.embedded
	return action, err
}

// chooser is CDP's Page.fileChooserOpened.
type chooser struct {
	FrameID, Mode string
	BackendNodeID int
}

// choose clicks the element, and answers the file chooser that opens.
func (e element) choose(ctx context.Context, selector string, files []string) error {
	p, session := e.page, e.page.Session()
	var opened *chooser // guarded by pages.mu
	defer session.Listen(func(event cdp.Event) {
		// The target rules have judged the element's document, and no other.
		if shown := (chooser{}); event.Method == "Page.fileChooserOpened" && decode(event, &shown) && shown.FrameID == e.frame.ID {
			p.pages.update(func() { opened = &shown })
		}
	})()
	defer session.Send("Page.setInterceptFileChooserDialog", cdp.Params{"enabled": false})
	if err := p.call(ctx, "Page.setInterceptFileChooserDialog", cdp.Params{"enabled": true}, nil); err != nil {
		return err
	}
	if err := e.click(ctx, &mouse{page: p}, "left", 1); err != nil {
		return err
	}
	var found *chooser
	for found == nil {
		if err := p.running(ctx); err != nil {
			return err
		}
		waiting, cancel := context.WithTimeout(ctx, chooserPatience)
		err := p.await(waiting, nil, func() (bool, error) {
			found = opened
			return found != nil || p.held(), nil
		})
		if cancel(); err != nil {
			return protocol.Errorf(protocol.CodeWrongElement, "%s is no file input, and a click on it opened no file chooser. Name the input itself, which may be hidden", selector)
		}
	}
	switch {
	case found.BackendNodeID == 0:
		return protocol.Errorf(protocol.CodeWrongElement, "%s opens its chooser with showOpenFilePicker, which Chrome lets no debugger answer", selector)
	case found.Mode == "selectSingle" && len(files) > 1:
		return protocol.Errorf(protocol.CodeInvalidArg, "the chooser of %s takes one file, and paths has %d", selector, len(files))
	}
	return p.dispatch(ctx, "DOM.setFileInputFiles", cdp.Params{"backendNodeId": found.BackendNodeID, "files": files})
}
