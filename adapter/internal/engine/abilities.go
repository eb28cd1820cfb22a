package engine

import (
	"maps"
	"slices"

	"stepgate/adapter/internal/ability"
)

// Lacking returns a sentence on a runtime that the session has had and that lacks an ability, or "".
// refusal is set too if they all lack it.
func (s *Session) Lacking(a ability.Ability) (sentence string, refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	someCan := false
	for _, name := range slices.Sorted(maps.Keys(s.runtimes)) {
		if runtime := s.runtimes[name]; runtime.Can(a) {
			someCan = true
		} else {
			sentence, refusal = runtime.Explain(a), runtime.Refuse(a)
		}
	}
	if someCan {
		return sentence, nil
	}
	return sentence, refusal
}
