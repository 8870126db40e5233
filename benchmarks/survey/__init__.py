"""The cases of `benchmarks.everything`, and how they are measured."""
