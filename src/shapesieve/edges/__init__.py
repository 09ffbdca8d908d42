"""From grey pixels to oriented edges, spread edges and sub-pixel edge points (Amit §V, VI-D)."""
