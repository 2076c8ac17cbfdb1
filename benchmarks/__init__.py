"""Quality and speed measurements; see docs/benchmarks.md."""
