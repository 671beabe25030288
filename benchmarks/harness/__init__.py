"""Builds, runs and reports the benchmarks for `benchmarks/run` and `benchmarks/multicore`."""
