"""Bins of classes and poses, their tests, and the coarse-to-fine walk (Amit §VI-VIII)."""
