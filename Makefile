LINT = go tool -modfile=tools/go.mod golangci-lint
PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: build packages lint test bench fuzz dist $(PLATFORMS)

build:
	go build ./cmd/weighbridge

packages:
	@tools/install-packages

lint:
	go build ./...
	go vet ./...
	$(LINT) run

test: packages lint
	@tools/run-tests

bench: packages
	go run ./bench $(WORKLOADS)

FUZZTIME = 10m
fuzz:
	go test ./internal/ir -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/engine/interp -run '^$$' -fuzz Fuzz -fuzztime $(FUZZTIME)

dist: $(PLATFORMS)

$(PLATFORMS):
	@tools/make-archive $@ $(or $(DIST),dist)
