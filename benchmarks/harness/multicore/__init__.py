"""Measures the host's threads and the placement of jobs, for `benchmarks/multicore`."""
