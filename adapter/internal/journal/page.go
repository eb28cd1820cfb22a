package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"stepgate/adapter/protocol"
)

// AnswerBytes is the room for a list in one answer. It leaves space, below
// 16 KB, for the fields around the list.
const AnswerBytes = 15_000

// Fit returns how many of the first items fit in that many bytes of JSON. It
// is at least one, so that paging always advances.
func Fit[T any](items []T, bytes int) int {
	for i, item := range items {
		encoded, _ := json.Marshal(item)
		if bytes -= len(encoded) + 1; bytes < 0 {
			return max(i, 1)
		}
	}
	return len(items)
}

// Stamp returns an entry's place in time as the protocol has it.
func (e Entry[T]) Stamp() protocol.Stamp {
	return protocol.Stamp{Seq: e.Seq, TS: e.Time.UnixMilli()}
}

// Pager cuts one page out of the items that match a query.
type Pager[T any] struct {
	// Stamp finds an item's stamp.
	Stamp func(*T) *protocol.Stamp
	// Same, if set, says which neighbours fold into one.
	Same         func(a, b T) bool
	DefaultLimit int
	// OldestFirst keeps the oldest items also when the query has no cursor.
	OldestFirst bool
}

// Page sorts, folds and cuts items, which must all be newer than paging.Since.
func (p Pager[T]) Page(items []T, paging protocol.Paging, dropped int) protocol.Page[T] {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(p.Stamp(&a).Seq, p.Stamp(&b).Seq) })
	items = p.fold(items)
	newest := paging.Since == nil && !p.OldestFirst
	if newest {
		slices.Reverse(items)
	}
	kept := Fit(items[:min(len(items), cmp.Or(paging.Limit, p.DefaultLimit))], AnswerBytes)
	page := protocol.Page[T]{Items: append([]T{}, items[:kept]...), Cursor: Since(paging), Dropped: dropped}
	if newest {
		slices.Reverse(page.Items)
	}
	for i := range items[kept:] {
		page.Omitted += max(p.Stamp(&items[kept+i]).Count, 1)
	}
	if kept > 0 {
		page.Cursor = p.Stamp(&page.Items[kept-1]).Seq
	}
	switch {
	case page.Omitted > 0 && newest:
		page.Note = fmt.Sprintf("%d older left out; page from since=0", page.Omitted)
	case page.Omitted > 0:
		page.Note = fmt.Sprintf("%d more; call again with since=%d", page.Omitted, page.Cursor)
	}
	return page
}

// Since returns the cursor of a query, which is 0 when it has none.
func Since(paging protocol.Paging) int64 {
	if paging.Since == nil {
		return 0
	}
	return *paging.Since
}

func (p Pager[T]) fold(items []T) []T {
	if p.Same == nil {
		return items
	}
	folded := items[:0]
	for _, item := range items {
		if last := len(folded) - 1; last >= 0 && p.Stamp(&folded[last]).Session == p.Stamp(&item).Session && p.Same(folded[last], item) {
			stamp := p.Stamp(&folded[last])
			stamp.Count = max(stamp.Count, 1) + 1
			stamp.Seq = p.Stamp(&item).Seq
			continue
		}
		folded = append(folded, item)
	}
	return folded
}
