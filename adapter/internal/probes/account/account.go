// Package account charges what probes cost to the program that pays for it, and tells when that has no time to spare.
package account

import (
	"context"
	"sync"
	"time"

	"stepgate/adapter/internal/engine"
	"stepgate/adapter/internal/probes/budget"
)

// Account holds the budget of one program, which the probes of all traces share.
type Account struct {
	// program is the inspector's id of an attached program, which several sessions may debug, and else the session.
	program any
	// Busy says that the program had no time to spare when the account was opened.
	Busy bool

	// The rest is guarded by accounts.mu.
	budget budget.Budget
	probes int
	// spent is the sum of all costs.
	spent time.Duration
}

// accounts holds the account of each program that has probes. Nothing else is locked while its lock is held.
var accounts = struct {
	mu        sync.Mutex
	byProgram map[any]*Account
}{byProgram: map[any]*Account{}}

// Open adds that many probes to a program's account. The caller must close it.
func Open(ctx context.Context, s *engine.Session, probes int, disposable bool) *Account {
	opened, terms := &Account{program: s}, budget.Launched(probes)
	if !disposable && !s.Launched {
		if root := s.Root(); root != nil && root.RuntimeID != "" {
			opened.program = root.RuntimeID
		}
		terms = budget.Idle()
		if opened.Busy = isBusy(ctx, s); opened.Busy {
			terms = budget.Busy()
		}
	}
	accounts.mu.Lock()
	defer accounts.mu.Unlock()
	if shared := accounts.byProgram[opened.program]; shared != nil {
		opened = shared
	} else {
		opened.budget, accounts.byProgram[opened.program] = budget.New(terms, time.Now()), opened
	}
	opened.probes += probes
	return opened
}

// Close takes that many probes off the account.
func (a *Account) Close(probes int) {
	accounts.mu.Lock()
	defer accounts.mu.Unlock()
	if a.probes -= probes; a.probes == 0 {
		delete(accounts.byProgram, a.program)
	}
}

// Charge reports whether the probe with that load must rest.
func (a *Account) Charge(load *budget.Load, cost budget.Cost) (rest bool) {
	accounts.mu.Lock()
	defer accounts.mu.Unlock()
	a.spent += cost.Time
	a.budget, *load, rest = a.budget.Charge(*load, max(a.probes, 1), cost, time.Now())
	return rest
}

// Spend charges what is no probe's hit, such as setting breakpoints.
func (a *Account) Spend(cost time.Duration) { a.Charge(&budget.Load{}, budget.Cost{Time: cost}) }

func (a *Account) total() time.Duration {
	accounts.mu.Lock()
	defer accounts.mu.Unlock()
	return a.spent
}

// AwaitCredit waits until resting probes may listen again. It reports false if ctx ends first.
func (a *Account) AwaitCredit(ctx context.Context) bool {
	for {
		accounts.mu.Lock()
		wait := time.Until(a.budget.RestsUntil())
		accounts.mu.Unlock()
		if wait <= 0 {
			return ctx.Err() == nil
		}
		if !sleep(ctx, wait) {
			return false
		}
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}
