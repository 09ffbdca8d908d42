"""Will this model work on these images? Bounds and trials for each class, and a report."""
