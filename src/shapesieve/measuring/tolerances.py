"""The defaults of `defects`. The command reads them too, so this file imports nothing."""

JITTER = 2.0
MIN_CONTRAST = 0.25
MIN_AREA = 8.0
