name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: make lint

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      SOURCE_MAP_TESTS: ${{ github.workspace }}/.tools/source-map-tests
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: tc39/source-map-tests
          path: .tools/source-map-tests
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
          cache-dependency-path: testdata/package-lock.json
      - run: scripts/install-packages.sh

      # Each image has Chrome. With CI=true, a test that lacks one of these fails.
      - name: Install programs on Linux
        if: runner.os == 'Linux'
        run: |
          scripts/apt-install.sh lsof neovim nginx
          # Chrome's sandbox and a test of Deno need user namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install programs on macOS
        if: runner.os == 'macOS'
        run: brew install neovim nginx

      - name: Test what differs between systems
        run: go test ./cmd/stepgate/internal/e2e/platform ./internal/... ./adapter/internal/host/launch/sockets
      # The one test that is left out needs root.
      - name: Test everything
        if: ${{ !cancelled() }}
        run: go test -vet=off -timeout 60m -skip '^TestAnotherUserIsRefused$' ./...
