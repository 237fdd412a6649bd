"""Compiled loops, and the low-level tricks that make them fast and reproducible.

No kernel uses fast-math, fused multiply-adds or the C library's `exp` on a path that decides a
sample, and every floating-point sum has a fixed order. That is why results depend neither on the
number of threads nor on the processor.
"""
