"""From detections to matches: refinement, acceptance and competition (Amit §IX)."""
