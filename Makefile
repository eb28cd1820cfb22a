# `make help` lists the targets. PKG narrows test, lint and microbench to some
# packages, and RUN narrows test, bench, microbench and eval to some names.

PKG      ?= ./...
RUN      ?= .
FUZZTIME ?= 20s
# The race detector needs cgo, and so a C compiler.
RACE     ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# A release's settings. The targets that need no race detector all use them, and so compile each package once.
STATIC   := CGO_ENABLED=0 GOFLAGS='$(strip $(GOFLAGS) -trimpath)'

.PHONY: help build install dist demo test lint lint-go lint-js format bench microbench eval fuzz docs packages

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/stepgate
	$(STATIC) go build -o bin/ ./cmd/stepgate

install: ## Install stepgate into GOBIN
	$(STATIC) go install ./cmd/stepgate

dist: ## Build binaries, checksums, the VS Code extension and the npm package into dist/
	$(STATIC) scripts/dist.sh

demo: build ## Watch an agent find a bug in a small TypeScript program
	@$(STATIC) scripts/demo.sh

test: packages ## Install what the tests need, and run them
	@scripts/install-chromium.sh
	go test $(RACE) -vet=off -timeout 30m -run '$(RUN)' $(PKG)

lint: lint-js lint-go ## Check the Go and the JavaScript

# Nothing runs the code that is compiled for other systems, so it is not optimised.
lint-go:
	$(STATIC) scripts/golangci-lint.sh run $(PKG)
	GOOS=darwin go vet -gcflags=all='-N -l' $(PKG)
	GOOS=windows go vet -gcflags=all='-N -l' $(PKG)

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
