"""Run a model or a reader over many inputs, on threads or a cluster, without losing work."""
