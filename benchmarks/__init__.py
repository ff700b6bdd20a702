"""Speed and accuracy, measured beside the peers. `python -m benchmarks` rewrites docs/benchmarks.md."""
