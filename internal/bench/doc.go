// Package bench times the built binary as whole processes, on generated stores. It has only
// benchmarks, which `make bench` runs; docs/performance.md says how to read them.
package bench
