package tools

import (
	"context"
	"encoding/json"

	"stepgate/adapter/internal/browser"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/onpage"
	"stepgate/adapter/protocol"
)

func screenshot(ctx context.Context, r *dispatch.Request, args protocol.ScreenshotArgs) (protocol.Picture, error) {
	picture, err := onpage.Read((*browser.Page).Screenshot)(ctx, r, args)
	if err != nil || args.Path == "" {
		return picture, err
	}
	return protocol.Picture{Saved: args.Path, Bytes: picture.Bytes, Note: picture.Note}, r.Grant.SaveFile(r.Session.Project, args.Path, picture.Data)
}

func exportStorageState(ctx context.Context, r *dispatch.Request, args protocol.StorageFileArgs) (protocol.StorageExported, error) {
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.StorageExported, error) {
		state, err := page.ExportStorage(ctx)
		if err != nil {
			return protocol.StorageExported{}, err
		}
		data, err := json.MarshalIndent(state, "", "  ")
		if err == nil {
			err = r.Grant.SaveFile(r.Session.Project, args.Path, append(data, '\n'))
		}
		return protocol.StorageExported{Saved: args.Path, Cookies: len(state.Cookies), Origins: len(state.Origins)}, err
	})
}

func loadStorageState(ctx context.Context, r *dispatch.Request, args protocol.StorageFileArgs) (protocol.StorageLoaded, error) {
	data, err := r.Grant.LoadFile(r.Session.Project, args.Path)
	if err != nil {
		return protocol.StorageLoaded{}, err
	}
	state, err := browser.ParseStorageState(data)
	if err != nil {
		return protocol.StorageLoaded{}, err
	}
	return onpage.With(ctx, r, func(ctx context.Context, page *browser.Page) (protocol.StorageLoaded, error) {
		loaded, err := page.LoadStorage(ctx, state)
		loaded.Loaded = args.Path
		return loaded, err
	})
}
