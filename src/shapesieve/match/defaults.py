"""The defaults of a search. The command reads them too, so this file imports nothing."""

MIN_SCORE = 0.6
FALSE_ALARMS = 0.01
MAX_CLUTTER = 0.25
