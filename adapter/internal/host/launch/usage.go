package launch

import (
	"context"
	"time"
)

// ProcessorTime returns what the program's living processes have used.
func (p *Program) ProcessorTime(ctx context.Context) time.Duration {
	seconds := 0.0
	for _, pid := range p.tree.members() {
		if times, err := processOf(pid).TimesWithContext(ctx); err == nil {
			seconds += times.User + times.System
		}
	}
	return time.Duration(seconds * float64(time.Second))
}
