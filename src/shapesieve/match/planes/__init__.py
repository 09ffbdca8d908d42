"""The plane on which parts lie: its calibration, and searching it in millimetres."""
