"""The parts of compare.py. docs/performance.md gives the method."""
