// Package services_test asks of real back ends what they wait for and what they send, also with several sessions open.
package services_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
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

const (
	checkout = "src/checkout.ts"
	declined = `{"error":"card_declined"}`
	// largeBytes is more than is kept of a body.
	largeBytes = 300_000
)

// servePayments starts the service that the checkout server asks, and gives the project's programs its address.
func servePayments(t *testing.T, project *debugtest.Project) string {
	payments := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/charge":
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Set-Cookie", "sid=hunter2")
			w.WriteHeader(http.StatusPaymentRequired)
			compressed := gzip.NewWriter(w)
			_, _ = io.WriteString(compressed, declined)
			_ = compressed.Close()
		case "/moved":
			http.Redirect(w, r, "/large", http.StatusFound)
		case "/large":
			_, _ = io.WriteString(w, strings.Repeat("€", largeBytes/len("€")))
		default:
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(payments.Close)
	project.Env = append(project.Env, "PAYMENTS="+payments.URL)
	return payments.URL
}

// launchCheckout returns the server's address once it listens.
func launchCheckout(t *testing.T, agent *debugtest.Agent) string {
	t.Helper()
	port := debugtest.FreePort(t)
	agent.Launch(args{"script": "dist/checkout.js", "env": args{"PORT": strconv.Itoa(port)}, "wait_for_port": port}).Want("listening", true)
	return fmt.Sprint("http://127.0.0.1:", port)
}

func wantPage(t *testing.T, url, want string) {
	t.Helper()
	response, err := (&http.Client{Timeout: debugtest.Patience}).Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != want {
		t.Errorf("%s gives %.200q, want %.200q", url, body, want)
	}
}
