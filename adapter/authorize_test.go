package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"

	"stepgate/adapter/internal/dapconn"
	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/session"
	"stepgate/adapter/policy"
	"stepgate/adapter/protocol"
	"stepgate/dapclient"
)

// leastModes is written from docs/security.md, not from the declarations. A
// name with arguments is a case of its own. "*" marks a custom request.
var leastModes = map[policy.Mode]string{
	policy.ReadOnly: `
		initialize; cancel; attach; configurationDone; threads; stackTrace; scopes; variables; source; loadedSources
		breakpointLocations; exceptionInfo; setBreakpoints; setFunctionBreakpoints; setExceptionBreakpoints; disconnect
		*attach_node; *attach_chrome; *close_session; *list_sessions; *list_processes; *list_targets; *list_scripts
		*get_source; *get_script_source; *resolve_source_position; *list_breakpoints; *wait_for_pause; *get_call_stack
		*get_scope; *get_object_properties; *get_console_logs; *clear_console; *get_node_output; *get_logpoint_hits
		*get_timeline; *get_url; *screenshot; *page_snapshot; *query_selector; *get_element_html; *locate; *wait_for
		*suggest_locator; *get_form_state; *get_cookies; *get_network_requests; *get_request_body; *get_response_body; *confirm
		*cdp/list_targets; *cdp/open; *cdp/dom_snapshot; *cdp/query_dom; *cdp/console_logs; *cdp/network_requests`,
	policy.ReadWrite: `
		continue; next; stepIn; stepOut; pause; restartFrame; stepBack; reverseContinue; attach {"continueOnAttach":true}
		setBreakpoints {"breakpoints":[{"line":1,"hitCondition":"2"}]}; setBreakpoints {"lines":[1]}
		setFunctionBreakpoints {"breakpoints":[{"name":"f"}]}; setExceptionBreakpoints {"filters":["all"]}
		*set_breakpoint; *remove_breakpoint; *set_pause_on_exceptions; *resume; *pause; *step_over; *step_into; *step_out
		*navigate {"url":"http://app.test/"}; *navigate {"url":"about:blank"}; *reload; *click; *type_text; *press_key; *fill
		*check; *uncheck; *select_option; *handle_dialog; *set_cookies; *cdp/type_text`,
	policy.Admin: `
		launch; restart; terminate; evaluate; evaluate {"context":"hover"}; setVariable; setExpression; completions
		attach {"processId":1}; attach {"processId":"1"}; attach {"recording":"rec_1"}
		setBreakpoints {"breakpoints":[{"line":1},{"line":2,"condition":"f()"}]}; setBreakpoints {"breakpoints":[{"line":1,"logMessage":"{f()}"}]}
		setFunctionBreakpoints {"breakpoints":[{"name":"f","condition":"f()"}]}
		setExceptionBreakpoints {"filterOptions":[{"filterId":"all","condition":"f()"}]}
		*launch_node; *launch_chrome; *attach_node {"pid":1}; *evaluate; *export_storage_state; *load_storage_state; *cdp/evaluate
		*set_breakpoint {"condition":"f()"}; *set_breakpoint {"CONDITION":"f()"}; *set_breakpoint {"log_message":"x"}
		*screenshot {"path":"a.png"}; *navigate {"url":"javascript:f()"}; *navigate {"url":" JavaScript:f()"}
		*navigate {"url":"data:text/html,x"}; *navigate {"url":"file:///a"}; *navigate {"url":"view-source:file:///a"}`,
}

type policyCase struct {
	request, arguments string
	least              policy.Mode
}

func policyCases(t *testing.T) []policyCase {
	var cases []policyCase
	unlisted := map[string]dispatch.Route{}
	for _, route := range allRoutes(nil, nil) {
		unlisted[route.Name] = route
	}
	for mode, list := range leastModes {
		for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ';' || r == '\n' }) {
			name, arguments, _ := strings.Cut(strings.Replace(strings.TrimSpace(entry), "*", protocol.RequestPrefix, 1)+" {}", " ")
			cases = append(cases, policyCase{name, strings.TrimSuffix(arguments, " {}"), mode})
			delete(unlisted, name)
		}
	}
	// The rest are held to their own declarations.
	for name, declared := range unlisted {
		if declared.Effect == protocol.Undeclared {
			t.Errorf("%s declares no effect", name)
		}
		arguments, _, _ := declared.Decode(nil)
		effect := declared.Effect
		if escalating, ok := arguments.(protocol.Escalating); ok {
			effect = max(effect, escalating.Effect())
		}
		cases = append(cases, policyCase{name, "{}", policy.Mode(effect)})
	}
	return cases
}

// withoutHandlers keeps each request's effect and decoding, and lets it need nothing and do nothing.
func withoutHandlers(conn *dapconn.Conn, client *session.Client) []dispatch.Route {
	idle := func(context.Context, *dispatch.Request, protocol.None) (protocol.None, error) {
		return protocol.None{}, nil
	}
	routes := []dispatch.Route{dispatch.Standard("undeclared", protocol.Undeclared, 0, idle)}
	for _, original := range allRoutes(conn, client) {
		route := dispatch.Standard(original.Name, original.Effect, 0, idle)
		route.Decode = func(raw json.RawMessage) (any, dispatch.Run, error) {
			arguments, _, err := original.Decode(raw)
			return arguments, func(context.Context, *dispatch.Request) (any, error) { return protocol.None{}, nil }, err
		}
		routes = append(routes, route)
	}
	return routes
}

func TestEveryRequestAgainstEveryMode(t *testing.T) {
	cases := append(policyCases(t), policyCase{"undeclared", "{}", policy.Admin + 1})
	hub := New(Options{})
	hub.routes = withoutHandlers
	defer hub.Close()
	for _, c := range []struct {
		grant policy.Grant
		holds policy.Mode
	}{
		{policy.Grant{}, 0},
		{policy.Grant{Mode: policy.ReadOnly, AllowEval: true}, policy.ReadOnly},
		{policy.Grant{Mode: policy.ReadWrite, AllowEval: true}, policy.ReadWrite},
		{policy.Grant{Mode: policy.Admin}, policy.ReadWrite},
		{policy.Full(), policy.Admin},
		{policy.Grant{Mode: policy.Admin, AllowEval: true, DryRun: true}, policy.Admin},
		{policy.Grant{Mode: policy.ReadWrite, AllowEval: true, Approve: func(context.Context, policy.Action) error { return nil }}, policy.ReadWrite},
	} {
		ours, theirs := net.Pipe()
		go func() { _ = hub.Serve(t.Context(), theirs, c.grant) }()
		client := dapclient.New(ours, dapclient.Options{})
		for _, asked := range cases {
			var want, got protocol.Code
			if asked.least > c.holds {
				want = protocol.CodeDenied
			} else if c.grant.DryRun && asked.least > policy.ReadOnly {
				want = protocol.CodeDryRun
			}
			err := client.Do(t.Context(), asked.request, json.RawMessage(asked.arguments), nil)
			if failure, ok := errors.AsType[*protocol.Error](err); ok {
				got = failure.Code
			} else if err != nil {
				t.Fatal(err)
			}
			if got != want {
				t.Errorf("%s %s in mode %s, eval %v: got %v, want %q", asked.request, asked.arguments, c.grant.Mode, c.grant.AllowEval, err, want)
			}
		}
		client.Close()
	}
}
