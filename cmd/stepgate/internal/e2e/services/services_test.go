// Package services_test asks of real back ends what they wait for and what they send, also with several sessions open.
package services_test

import (
	"testing"

	"stepgate/cmd/stepgate/internal/debugtest"
)

type args = debugtest.Args

// patientMS is a timeout that a test does not mean to reach.
const patientMS = 45_000

// question returns the check that what an agent asks from now on takes at most two calls and 4 KB.
func question(t *testing.T, agent *debugtest.Agent) (answered func()) {
	callsBefore, bytesBefore := agent.Cost()
	return func() {
		t.Helper()
		if calls, bytes := agent.Cost(); calls-callsBefore > 2 || bytes-bytesBefore > 4096 {
			t.Errorf("the question took %d calls and %d bytes", calls-callsBefore, bytes-bytesBefore)
		}
	}
}
