//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// server is server.cjs under load. Every answer to that load is checked.
type server struct {
	*debugtest.Process
	t      *testing.T
	url    string
	client *http.Client
	// found is its state before any debugger came.
	found []string
}

func startLoadedServer(t *testing.T, project *debugtest.Project) *server {
	s := &server{t: t, Process: project.StartNode("--expose-gc", "server.cjs")}
	s.url = "http://127.0.0.1:" + s.WaitOutput(`ready on (\d+)\.`)
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4}, Timeout: debugtest.Patience}
	ctx, stop := context.WithCancel(context.Background())
	var load sync.WaitGroup
	t.Cleanup(func() {
		stop()
		load.Wait()
	})
	load.Go(func() {
		// The pause leaves a small machine room for the debugger.
		for count := 1; ctx.Err() == nil; count++ {
			if answer, err := s.get(fmt.Sprint("/price/", count)); answer != strconv.Itoa(count*250) {
				t.Errorf("request %d got %q, %v", count, answer, err)
				return
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	s.state() // The first request for it loads more of Node.
	s.found = s.state()
	return s
}

func (s *server) get(path string) (string, error) {
	response, err := s.client.Get(s.url + path) //nolint:noctx // The client has a timeout.
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (s *server) mustGet(path string) string {
	s.t.Helper()
	body, err := s.get(path)
	if err != nil {
		s.t.Fatalf("the server is lost (%v), with status %d. It printed last:\n%s", err, s.Wait(), s.Stderr()[max(len(s.Stderr())-2000, 0):])
	}
	return body
}

func (s *server) state() []string { return strings.Split(s.mustGet("/state"), "\n") }

// changes lists the lines of the state that have come and gone.
func (s *server) changes() (changes []string) {
	now := s.state()
	if slices.Equal(now, s.found) {
		return nil
	}
	for _, line := range now {
		if !slices.Contains(s.found, line) {
			changes = append(changes, "+ "+line)
		}
	}
	for _, line := range s.found {
		if !slices.Contains(now, line) {
			changes = append(changes, "- "+line)
		}
	}
	return changes
}

// wantAsFound gives a watchdog the time to finish.
func (s *server) wantAsFound(after string) {
	s.t.Helper()
	for end := time.Now().Add(debugtest.Patience / 3); len(s.changes()) > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("after %s, the server is changed:\n%s", after, strings.Join(s.changes(), "\n"))
		}
	}
}

func (s *server) heapBytes() int {
	bytes, err := strconv.Atoi(s.mustGet("/heap"))
	if err != nil {
		s.t.Fatal(err)
	}
	return bytes
}
