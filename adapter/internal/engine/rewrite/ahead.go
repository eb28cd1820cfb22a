package rewrite

import (
	"context"
	"fmt"
	"slices"

	"stepgate/adapter/internal/backend"
)

// A browser evaluates nothing while it holds a script. So its contexts are prepared ahead, all
// by the same code, and are known by their ids. Their own numbers only keep their calls apart.

// Prelude returns the scripts that prepare a context ahead, once it has the helper.
func Prelude(names Names) []string {
	// No microtask runs in a frame that has been removed.
	leaving := fmt.Sprintf(`;this.addEventListener?.("pagehide",%s.c.leave,true)`, names.Global)
	return []string{start(names.Global, "1+(Math.random()*65535|0)") + leaving + backend.OwnScript, names.signal()}
}

// Adopt takes the place of Prepare for a context that has run the Prelude. It does not wait.
func (r *Realms) Adopt(in backend.Runtime, global string, id int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.adopt(in, global, id)
}

// adopt needs mu. Its result is good until that is released.
func (r *Realms) adopt(in backend.Runtime, global string, id int) *realm {
	if at := slices.IndexFunc(r.all, func(known realm) bool { return known.context == id }); at >= 0 {
		return &r.all[at]
	}
	r.all = append(r.all, realm{context: id, ahead: true})
	for _, point := range r.resting {
		in.Evaluate(backend.Evaluation{Context: id, Code: rest(global, point, true)})
	}
	return &r.all[len(r.all)-1]
}

// Bar turns a point's sites off in one context, where it is not permitted, or on again. It does not wait.
func (r *Realms) Bar(in backend.Runtime, global string, id, point int, barred bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if barred == r.bars(id, point) {
		return
	}
	one := r.adopt(in, global, id)
	if one.barred = slices.DeleteFunc(slices.Clone(one.barred), func(other int) bool { return other == point }); barred {
		one.barred = append(one.barred, point)
	}
	in.Evaluate(backend.Evaluation{Context: id, Code: rest(global, point, barred || slices.Contains(r.resting, point))})
}

// Bars reports whether a point's records from a context must be dropped.
func (r *Realms) Bars(id, point int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bars(id, point)
}

func (r *Realms) bars(id, point int) bool {
	return slices.ContainsFunc(r.all, func(one realm) bool { return one.context == id && slices.Contains(one.barred, point) })
}

// Forget drops the adopted contexts that are gone, and reports whether one may have kept reports back.
func (r *Realms) Forget(gone func(id int) bool) (lost bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = slices.DeleteFunc(r.all, func(one realm) bool {
		forget := one.ahead && gone(one.context)
		lost = lost || forget && one.open
		return forget
	})
	return lost
}

// AwaitRecords returns when no context keeps reports back, or ctx ends. A page that has begun to navigate cannot be asked for them.
func (r *Realms) AwaitRecords(ctx context.Context) {
	for ctx.Err() == nil {
		r.mu.Lock()
		if r.closed == nil {
			r.closed = make(chan struct{})
		}
		closed := r.closed
		r.mu.Unlock()
		if !r.KeepRecords() {
			return
		}
		select {
		case <-closed:
		case <-ctx.Done():
		}
	}
}
