"""Learned weights on edge maps: layers of weighted sums, and the descent that fits them."""
