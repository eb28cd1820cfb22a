package traffic

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"stepgate/adapter/internal/journal"
	"stepgate/adapter/internal/loopback"
	"stepgate/adapter/protocol"
)

const (
	defaultRequestLimit = 50
	// minFoldedScripts is more scripts than a page that was built for production usually has.
	minFoldedScripts = 5
)

var pager = journal.Pager[protocol.NetworkEntry]{
	Stamp:        func(entry *protocol.NetworkEntry) *protocol.Stamp { return &entry.Stamp },
	DefaultLimit: defaultRequestLimit,
}

// Page cuts an answer out of the requests that have passed the filters of args. Their headers are as they were sent.
func Page(entries []protocol.NetworkEntry, args protocol.NetworkArgs, dropped int) protocol.Page[protocol.NetworkEntry] {
	for i := range entries {
		if kept := entries[i].NetworkHeaders; kept != nil && args.Headers {
			entries[i].NetworkHeaders = &protocol.NetworkHeaders{RequestHeaders: masked(kept.RequestHeaders), ResponseHeaders: masked(kept.ResponseHeaders)}
		} else {
			entries[i].NetworkHeaders = nil
		}
	}
	if args.Status != nil || args.Finished != nil || args.Type != "" || args.URLMatch != "" {
		return pager.Page(entries, args.Paging, dropped)
	}
	page := pager.Page(foldScripts(entries), args.Paging, dropped)
	if args.Since != nil && page.Omitted > 0 {
		// A cursor that passed some of a folded line's scripts would skip them.
		return pager.Page(entries, args.Paging, dropped)
	}
	if slices.ContainsFunc(page.Items, func(entry protocol.NetworkEntry) bool { return entry.Count > 0 }) {
		page.Note = strings.TrimSuffix(`a dev server's scripts that loaded are one line, and type "Script" lists them; `+page.Note, "; ")
	}
	return page
}

// foldScripts returns the entries with one line, in the place of the last, for each dev server's scripts that loaded.
func foldScripts(entries []protocol.NetworkEntry) []protocol.NetworkEntry {
	origins, counts, isDevServer := make([]string, len(entries)), map[string]int{}, map[string]bool{}
	for i, entry := range entries {
		loaded := entry.Finished && entry.Failure == "" && !entry.Mocked && (entry.Status == http.StatusOK || entry.Status == http.StatusNotModified)
		if address, err := url.Parse(entry.URL); err == nil && loaded && entry.Type == "Script" {
			origin := address.Scheme + "://" + address.Host
			origins[i] = origin
			counts[origin]++
			// One in a container or on another machine is known by its unbundled packages.
			isDevServer[origin] = isDevServer[origin] || loopback.IsHost(address.Hostname()) || strings.Contains(address.Path, "node_modules")
		}
	}
	var folded []protocol.NetworkEntry
	seen := map[string]int{}
	for i, entry := range entries {
		origin := origins[i]
		if !isDevServer[origin] || counts[origin] < minFoldedScripts {
			folded = append(folded, entry)
		} else if seen[origin]++; seen[origin] == counts[origin] {
			entry.Count = counts[origin]
			folded = append(folded, protocol.NetworkEntry{Stamp: entry.Stamp, Method: entry.Method, URL: origin + "/*", Type: entry.Type, Finished: true})
		}
	}
	return folded
}
