"""Writes random Cilk programs that have no races and no undefined or unspecified behaviour."""
