package rights

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepgate/mcpserver/gateway/internal/owner"
	"stepgate/mcpserver/gateway/internal/store"
)

const (
	// requestLifetime is how long a request waits for the owner, and then for its client.
	requestLifetime = 15 * time.Minute
	// maxWaiting bounds one client's waiting requests. Past it the oldest goes.
	maxWaiting = 5
)

// ErrBlocked refuses a blocked client's request.
var ErrBlocked = errors.New("the gateway's owner has blocked this client")

// Ask is what identifies an authorization request. A client's id is no secret,
// so the owner accepts an Ask and not a client: only whoever made it knows the
// verifier of its Challenge.
type Ask struct {
	Client, Challenge, RedirectURI, Audience string
}

func (a Ask) key() string {
	return Hash(strings.Join([]string{a.Client, a.Challenge, a.RedirectURI, a.Audience}, "\n"))
}

// Code returns the short form by which a person tells one request from another.
// It has 48 bits, too many to search for a second request with the same code
// while the first one waits.
func (a Ask) Code() string {
	key := strings.ToUpper(a.key())
	return key[:4] + "-" + key[4:8] + "-" + key[8:12]
}

// Request is an Ask and the owner's answer so far.
type Request struct {
	Ask
	// Status is Pending, Accepted or Rejected.
	Status         owner.Status
	Asked, Expires time.Time
	// Login is the id of the login that holds the newest code issued for it.
	Login string
}

const requests store.Table[Request] = "requests"

// FindRequest returns the request for ask, unless it has expired.
func FindRequest(tx *store.Tx, ask Ask) (Request, bool) {
	request, found := requests.Get(tx, ask.key())
	return request, found && time.Now().Before(request.Expires)
}

// Waiting returns the requests that wait for the owner, by client, oldest first.
func Waiting(tx *store.Tx) map[string][]Request {
	all := requests.All(tx)
	slices.SortFunc(all, func(a, b Request) int { return a.Asked.Compare(b.Asked) })
	waiting := map[string][]Request{}
	for _, request := range all {
		if request.Status == owner.Pending && time.Now().Before(request.Expires) {
			waiting[request.Client] = append(waiting[request.Client], request)
		}
	}
	return waiting
}

// AddRequest makes ask wait for the owner.
func AddRequest(tx *store.Tx, ask Ask) error {
	client, err := FindClient(tx, ask.Client)
	if err != nil {
		return err
	}
	if client.Status == owner.Blocked {
		return ErrBlocked
	}
	if s, _ := Settings(tx); !s.Pairing {
		return ErrPairingOff
	}
	if _, found := FindRequest(tx, ask); found {
		return nil
	}
	now := time.Now()
	for _, old := range requests.All(tx) {
		if now.After(old.Expires) {
			requests.Delete(tx, old.key())
		}
	}
	if waiting := Waiting(tx)[ask.Client]; len(waiting) >= maxWaiting {
		requests.Delete(tx, waiting[0].key())
	}
	requests.Put(tx, ask.key(), Request{Ask: ask, Status: owner.Pending, Asked: now, Expires: now.Add(requestLifetime)})
	return nil
}

// Accept approves the client's waiting request with the given code, or its only
// one, and reports whether there was any.
func Accept(tx *store.Tx, client Client, code string) (bool, error) {
	if client.Status == owner.Blocked {
		return false, owner.Refusal{
			InTerminal: fmt.Sprintf("client %s is blocked. `stepgate clients remove %[1]s` lets it register anew", client.ID),
			OnPage:     "That client is blocked. Remove it under Clients to let it register anew.",
		}
	}
	chosen, err := choose(tx, client, code)
	if err != nil {
		return false, err
	}
	if len(chosen) > 1 {
		var codes []string
		for _, request := range chosen {
			codes = append(codes, request.Code())
		}
		return false, fmt.Errorf("%d requests wait under the id %s, and anyone can use an id. Add --request with the code on your own authorization page: %s",
			len(chosen), client.ID, strings.Join(codes, ", "))
	}
	answer(tx, chosen, owner.Accepted)
	client.Status = owner.Accepted
	Clients.Put(tx, client.ID, client)
	return len(chosen) == 1, nil
}

// Reject refuses the client's waiting request with the given code, or all of
// them. Tokens from an earlier request stay good.
func Reject(tx *store.Tx, client Client, code string) error {
	chosen, err := choose(tx, client, code)
	if err != nil {
		return err
	}
	if len(chosen) == 0 && client.Status == owner.Accepted {
		return fmt.Errorf("client %s has no request waiting. `stepgate clients revoke %[1]s` ends its access", client.ID)
	}
	answer(tx, chosen, owner.Rejected)
	if client.Status == owner.Pending && len(Waiting(tx)[client.ID]) == 0 {
		client.Status = owner.Rejected
		Clients.Put(tx, client.ID, client)
	}
	return nil
}

func choose(tx *store.Tx, client Client, code string) ([]Request, error) {
	waiting := Waiting(tx)[client.ID]
	if code == "" {
		return waiting, nil
	}
	waiting = slices.DeleteFunc(waiting, func(r Request) bool { return !strings.EqualFold(r.Code(), code) })
	if len(waiting) == 0 {
		return nil, owner.Refusal{
			InTerminal: fmt.Sprintf("client %s has no waiting request %q. It may have expired; `stepgate clients` lists the others", client.ID, code),
			OnPage:     "That request is no longer waiting: it was answered, or has expired.",
		}
	}
	return waiting, nil
}

func answer(tx *store.Tx, chosen []Request, status owner.Status) {
	for _, request := range chosen {
		request.Status, request.Expires = status, time.Now().Add(requestLifetime)
		requests.Put(tx, request.key(), request)
	}
}
