# `make help` lists the targets. PKG narrows test, lint and microbench to some
# packages, and RUN narrows test, test-windows, bench, microbench and eval to some names.

PKG      ?= ./...
RUN      ?= .
WINE_PKG ?= ./cmd/stepgate/internal/e2e/platform ./internal/...
FUZZTIME ?= 20s
# These tests start first, so that none of them runs alone at the end.
LONGEST  := $(addprefix ./cmd/stepgate/internal/e2e/,toolchains trace browser faults node compiled)
# The race detector needs cgo, and so a C compiler.
RACE     ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# A release's settings. The targets that need no race detector all use them, and so compile each package once.
STATIC   := CGO_ENABLED=0 GOFLAGS='$(strip $(GOFLAGS) -trimpath)'
# Code for other systems is only checked and briefly run, so it is not optimised. The same flags everywhere compile it once.
QUICK    := -gcflags=all='-N -l'

.PHONY: help build install dist demo test test-windows lint lint-ci lint-go lint-js format bench microbench eval fuzz docs packages

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/stepgate
	$(STATIC) go build -o bin/ ./cmd/stepgate

install: ## Install stepgate into GOBIN
	$(STATIC) go install ./cmd/stepgate

dist: ## Build binaries, checksums, the VS Code extension and the npm package into dist/
	$(STATIC) scripts/dist.sh

demo: build ## Watch an agent find a bug in a small TypeScript program
	@$(STATIC) scripts/demo.sh

# Downloads overlap with compiling. A test often waits, so one more package runs than there are cores.
test: ## Install what the tests need, and run them
	@go build $(RACE) -o /dev/null ./cmd/stepgate & scripts/install-packages.sh && scripts/install-chromium.sh && wait $$!
	go test $(RACE) -vet=off -timeout 30m -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) -run '$(RUN)' $(if $(filter ./...,$(PKG)),$(LONGEST)) $(PKG)

test-windows: packages ## Install wine and a Windows Node, and run the platform tests on the Windows build
	@scripts/wine.sh --install
	GOOS=windows GOARCH=amd64 go build $(QUICK) -buildvcs=false -ldflags=-w -o .tools/windows/ ./cmd/stepgate
	trap 'scripts/wine.sh --stop' EXIT; STEPGATE_TEST_BINARY='$(CURDIR)/.tools/windows/stepgate.exe' GOOS=windows GOARCH=amd64 \
		go test $(QUICK) -vet=off -count=1 -p 1 -exec '$(CURDIR)/scripts/wine.sh' -run '$(RUN)' $(WINE_PKG)

lint: lint-js lint-go lint-ci ## Check the Go, the JavaScript and the workflow

lint-ci:
	scripts/actionlint.sh

lint-go:
	$(STATIC) scripts/golangci-lint.sh run $(PKG)
	GOOS=darwin go vet $(QUICK) $(PKG)
	GOOS=windows go vet $(QUICK) $(PKG)

lint-js: packages
	scripts/lint-js.sh

format: packages ## Format the Go, and apply ESLint's fixes
	scripts/golangci-lint.sh fmt
	scripts/lint-js.sh --fix

bench: packages ## Measure speed and memory against the targets (JS_DEBUG adds the peer)
	go run ./scripts/bench -rows '$(RUN)' $(BENCHFLAGS)

# The shell that runs the agent expands its variables, not make.
unexport AGENT
eval: export EVAL_AGENT = $(value AGENT)
eval: build packages ## Score an agent's command line, AGENT='command', on the debugging scenarios
	@$(STATIC) go build -o .tools/ ./scripts/eval
	@.tools/eval -run '$(RUN)' $(EVALFLAGS)

microbench: packages ## Run the Go benchmarks
	go test -p 1 -timeout 60m -run '^$$' -bench '$(RUN)' -benchmem $(PKG)

fuzz: ## Fuzz each parser for FUZZTIME
	scripts/fuzz.sh $(FUZZTIME) $(PKG)

docs: ## Write the generated reference and schemas
	go generate ./...

packages:
	@scripts/install-packages.sh
