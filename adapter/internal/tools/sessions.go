package tools

import (
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/host/launch"
	"stepgate/adapter/internal/host/workerd"
	"stepgate/adapter/internal/journal"
	"stepgate/adapter/protocol"
)

// closeSession only takes the client out of a session that another client uses too.
func closeSession(_ context.Context, r *dispatch.Request, args protocol.InSession) (protocol.Closed, error) {
	if args.Session == "" && len(r.Visible()) == 0 {
		return protocol.Closed{Status: "no-active-session"}, nil
	}
	s, err := r.Choose(args.Session, protocol.NeedsSession)
	if err != nil {
		return protocol.Closed{}, err
	}
	s.CloseFor(r.Caller)
	return protocol.Closed{Session: protocol.Nullable(s.ID), Label: protocol.Nullable(s.Label), Status: "closed", Note: s.LeftBehind()}, nil
}

func listSessions(_ context.Context, r *dispatch.Request, _ protocol.None) (protocol.SessionList, error) {
	list := protocol.SessionList{Sessions: []protocol.Session{}}
	for _, s := range r.Visible() {
		listed := protocol.Session{
			Session: s.ID, Kind: s.Kind, Label: protocol.Nullable(s.Label),
			Attached: !s.Launched, Paused: s.Pause() != nil, URL: protocol.Nullable(s.Opened().URL),
		}
		if end := s.Ended(); end != nil {
			listed.Ended, listed.ExitCode = true, end.ExitCode
		}
		list.Sessions = append(list.Sessions, listed)
	}
	return list, nil
}

func listProcesses(ctx context.Context, r *dispatch.Request, _ protocol.None) (protocol.ProcessList, error) {
	processes, err := launch.Processes(ctx)
	workerd.MarkInspectors(ctx, processes)
	processes = slices.DeleteFunc(processes, func(p protocol.Process) bool { return r.Grant.PermitPath(p.Cwd) != nil })
	kept := journal.Fit(processes, journal.AnswerBytes)
	list := protocol.ProcessList{Processes: append([]protocol.Process{}, processes[:kept]...)}
	if kept < len(processes) {
		list.Note = fmt.Sprintf("%d more left out; the system's ps lists them all", len(processes)-kept)
	}
	return list, err
}

func listTargets(ctx context.Context, r *dispatch.Request, _ protocol.InSession) (protocol.List[protocol.Target], error) {
	if r.Session.Browser != nil {
		targets, err := browserTargets(ctx, r.Session)
		return cutList(targets, 0, 0, "close some tabs to see them"), err
	}
	var targets []protocol.Target
	for _, t := range r.Session.Targets() {
		url, title := t.Describe()
		targets = append(targets, protocol.Target{ID: t.RuntimeID, Type: t.Type, URL: url, Title: title, Active: t.ID() == "", SessionID: t.ID()})
	}
	return cutList(targets, 0, 0, "they are the newest"), nil
}

// cutList returns the items from offset on, as far as limit, if set, and the
// size of an answer allow. Without advice, its note names the next offset.
func cutList[T any](items []T, offset, limit int, advice string) protocol.List[T] {
	offset = min(max(offset, 0), len(items))
	page := items[offset:]
	if limit > 0 {
		page = page[:min(limit, len(page))]
	}
	list := protocol.List[T]{Items: append([]T{}, page[:journal.Fit(page, journal.AnswerBytes)]...)}
	list.Note = noteOfRest(len(items), offset+len(list.Items), advice)
	return list
}

func noteOfRest(total, next int, advice string) string {
	switch {
	case next >= total:
		return ""
	case advice != "":
		return fmt.Sprintf("%d more left out; %s", total-next, advice)
	}
	return fmt.Sprintf("%d more left out; call again with offset=%d", total-next, next)
}
