package journal

import "cmp"

// defaultNewest is how many items Newest keeps where it is given no limit.
const defaultNewest = 100

// Newest returns a copy, never nil, of the last limit items.
func Newest[T any](items []T, limit int) []T {
	return append([]T{}, items[max(0, len(items)-cmp.Or(max(limit, 0), defaultNewest)):]...)
}
