"""Foundations: the compiler, vectors, memory, threads, geometry and errors."""
