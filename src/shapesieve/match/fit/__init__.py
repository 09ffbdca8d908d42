"""Lay a shape on an image: warps, and their refinement."""
