"""Compile or load the kernels before a search, so that its time and its timeout leave that out."""

import functools

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import shapesieve as ss


@functools.cache
def prepare_finding() -> None:
    square = np.pad(np.full((40, 40), 200, np.uint8), 10)
    ss.Model.build(square, angle=0).find(square).outlines(square)


@functools.cache
def prepare_reading() -> None:
    label = Image.new("L", (240, 80), 220)
    ImageDraw.Draw(label).text((30, 20), "ABC 2345", 30, ImageFont.load_default(36))
    ss.Reader.builtin("print").read(label)
