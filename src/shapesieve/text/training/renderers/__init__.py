"""Seeded renderings of plates, print and displays, with the place of every character."""
