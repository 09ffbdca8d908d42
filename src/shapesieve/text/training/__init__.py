"""Learn a reader's weights from renderings and from labelled photographs."""
