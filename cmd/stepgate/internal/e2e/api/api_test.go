// Package api_test holds the exported Go API to that of the last release.
package api_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module = "stepgate"
	// recordedPath holds the API of release 6c3fa77, so that the test needs no history.
	// It has the export data of each package under its import path.
	recordedPath = "testdata/release.zip"
	exportEnding = ".export"
)

var recordFrom = flag.String("record", "", "record the API of the release that is checked out in this `folder`")

// publicPackages returns the packages that another module could import.
func publicPackages(t *testing.T, dir string) (public []*types.Package) {
	// These are the settings of `make build`, whose compiled packages are then used again.
	config := &packages.Config{Dir: dir, Mode: packages.NeedName, Env: append(os.Environ(), "CGO_ENABLED=0"), BuildFlags: []string{"-trimpath"}}
	listed, err := packages.Load(config, module+"/...")
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, pkg := range listed {
		parts := strings.Split(pkg.PkgPath, "/")
		if pkg.Name != "main" && !slices.Contains(parts, "internal") {
			paths = append(paths, pkg.PkgPath)
		}
	}
	config.Mode |= packages.NeedTypes
	loaded, err := packages.Load(config, paths...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the public packages do not load: %v", err)
	}
	for _, pkg := range loaded {
		public = append(public, pkg.Types)
	}
	return public
}

func record(t *testing.T, public []*types.Package) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, pkg := range public {
		entry, err := archive.Create(pkg.Path() + exportEnding)
		if err == nil {
			// With an empty file set no position is written, and so no path of this machine.
			err = gcexportdata.Write(entry, token.NewFileSet(), pkg)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), os.WriteFile(recordedPath, packed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func recorded(t *testing.T) (public []*types.Package) {
	archive, err := zip.OpenReader(recordedPath)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	imported := map[string]*types.Package{}
	for _, file := range archive.File {
		entry, err := file.Open()
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := gcexportdata.Read(entry, token.NewFileSet(), imported, strings.TrimSuffix(file.Name, exportEnding))
		if err != nil {
			t.Fatal(err)
		}
		public = append(public, pkg)
	}
	return public
}

func breaks(before, after []*types.Package) (messages []string) {
	report := apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: before}, &apidiff.Module{Path: module, Packages: after})
	for _, change := range report.Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func TestProgramsWrittenForTheReleaseStillCompile(t *testing.T) {
	if *recordFrom != "" {
		record(t, publicPackages(t, *recordFrom))
	}
	for _, message := range breaks(recorded(t), publicPackages(t, ".")) {
		t.Error(message)
	}
}

func TestARemovedNameIsNoticed(t *testing.T) {
	after := recorded(t)
	for i, pkg := range after {
		if pkg.Path() == module+"/dapclient" {
			after[i] = types.NewPackage(pkg.Path(), pkg.Name())
		}
	}
	if got := strings.Join(breaks(recorded(t), after), "\n"); !strings.Contains(got, "dapclient.Call: removed") {
		t.Errorf("an empty dapclient gave %q", got)
	}
}
