"""Accuracy against labels, and the analysis of a model."""
