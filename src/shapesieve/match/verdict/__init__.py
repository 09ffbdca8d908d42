"""Decide which fits are matches (Amit §IX)."""
