"""The machined plate of `testbed.stations`, with its model, gauges and planes made once."""

import functools
import math

import numpy as np

import shapesieve as ss
from testbed.stations import Station, dots, plate_gauges, plate_template

TEMPLATE, AT = plate_template()
GAUGES = plate_gauges(AT)
LEVEL, TILTED = Station(tilt=0, barrel=0, size=(400, 360)), Station()


@functools.cache
def model_for(station):
    if station.tilt:
        return ss.Model.build(
            {"plate": TEMPLATE}, scale=(0.8, 1.1), aspect=(0.87, 1.15), shear=(-8, 8)
        )
    return ss.Model.build({"plate": TEMPLATE}, mirror=True, polarity="either")


@functools.cache
def plane_of(station):
    return ss.Plane.from_grid(station.view(np.random.default_rng(0), dots(), greys=(220, 30)), 10)


def match_in(image, station=LEVEL):
    (match,) = model_for(station).find(image, max_clutter=math.inf)
    return match
