"""What follows a match: gauges, defects, and a pass or a fail."""
