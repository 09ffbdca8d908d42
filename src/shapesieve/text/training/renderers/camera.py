"""Photograph a flat sign: perspective, uneven light, blur, noise and compression."""

import io

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from shapesieve.text.training.renderers.backdrops import smooth_noise, to_picture
from shapesieve.text.training.renderers.texts import pick
from shapesieve.text.training.renderers.typesetting import Sample


def viewpoint(sign: Sample, zoom: float, tilt: float, rng: np.random.Generator) -> np.ndarray:
    """A homography that takes the sign's centre to the origin. At `tilt` 1 it is a roadside's."""
    width, height = sign.picture.size
    roll, lean = np.clip(rng.normal(0, 0.05, 2) * rng.choice([0.4, 1, 3]) * tilt, -0.3, 0.3)
    yaw = rng.uniform(-0.75, 0.75) * pick((0.4, 0.4, 1, 1, 1.45), rng) * min(tilt, 1)
    turn = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
    depth = np.sin(yaw) / width * rng.uniform(0, 0.3)
    squeeze = np.cos(yaw) * rng.uniform(0.92, 1.12)
    slant = np.array([[squeeze, rng.normal(0, 0.04), 0], [lean, 1, 0], [depth, 0, 1]])
    centre = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    return np.diag([zoom, zoom, 1]) @ turn @ slant @ centre


def project(view: np.ndarray, points: np.ndarray) -> np.ndarray:
    mapped = points @ view[:, :2].T + view[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def seen_from(sign: Sample, view: np.ndarray) -> tuple[Sample, Image.Image]:
    """The sign in its bounding box, and the mask of its pixels."""
    width, height = sign.picture.size
    corners = project(view, np.array([[0, 0], [width, 0], [width, height], [0, height]]))
    size = np.ceil(np.ptp(corners, axis=0)).astype(int)
    view = np.array([[1, 0, -corners[:, 0].min()], [0, 1, -corners[:, 1].min()], [0, 0, 1]]) @ view
    fine = max(1, min(4, round(0.3 + width / size[0])))
    back = np.linalg.inv(np.diag([fine, fine, 1]) @ view)
    warp = (
        (size * fine).tolist(),
        Image.Transform.PERSPECTIVE,
        (back / back[2, 2]).ravel()[:8].tolist(),
    )
    picture = sign.picture.transform(*warp, Image.Resampling.BILINEAR, fillcolor=110)
    mask = Image.new("L", (width, height), 255).transform(*warp)
    lines = [marks.copy() for marks in sign.lines]
    for marks in lines:
        marks["points"] = project(view, marks["points"])
    return Sample(picture.reduce(fine), lines), mask.reduce(fine)


def paste(scene: Sample, sign: Sample, mask: Image.Image | None, corner: tuple[int, int]) -> None:
    scene.picture.paste(sign.picture, corner, mask)
    for marks in sign.lines:
        scene.lines.append(marks.copy())
        scene.lines[-1]["points"] += corner


def inverted(sign: Sample) -> Sample:
    lines = [marks.copy() for marks in sign.lines]
    for marks in lines:
        marks["inverted"] ^= True
    return Sample(ImageOps.invert(sign.picture), lines)


def expose(
    picture: Image.Image, height: float, harm: float, rng: np.random.Generator
) -> Image.Image:
    """`height` is that of the characters; at `harm` 1 the worst are barely legible."""
    blur = height * rng.uniform(0, 0.075) * harm * rng.choice([0.4, 1])
    blur = np.hypot(blur, 0.7 * rng.random() ** 2)  # no lens is sharper than its pixels
    smear = (0.0, 0.0) if rng.random() < 0.8 else rng.uniform(0, (0.07, 0.05)) * height * harm
    picture = picture.filter(ImageFilter.GaussianBlur(np.hypot(blur, smear).tolist()))
    values = np.asarray(picture, np.float32) / 255
    light = smooth_noise(picture.size, height * rng.uniform(1.5, 8), rng, rng.uniform(0.4, 1.5))
    if rng.random() < 0.2:  # the edge of a shadow
        light = np.tanh(light * rng.uniform(3, 20)) * 1.7
    values = values * np.exp(light * np.float32(rng.uniform(0, 0.22) * harm))
    gain = rng.uniform(0.6, 1.3) if rng.random() < 0.7 else np.exp(rng.uniform(-2.2 * harm, -0.5))
    values = 255 * gain * values ** np.float32(np.exp(rng.normal(-0.1, 0.25)))
    noise = rng.uniform(0, 1) ** 2 * 14 * harm * min(gain, 1) * min(1.0, height / 18) + 0.4
    grain = (
        rng.standard_normal(values.shape, np.float32)
        if rng.random() < 0.6
        else smooth_noise(picture.size, 1.7, rng)
    )
    picture = to_picture(values + rng.uniform(0, 110) * max(0, 1 - gain) + noise * grain)
    if rng.random() < 0.3:  # cameras sharpen
        picture = picture.filter(
            ImageFilter.UnsharpMask(rng.uniform(0.8, 2.2), int(rng.integers(40, 200)), 0)
        )
    if rng.random() < 0.6:
        picture.save(
            file := io.BytesIO(), "JPEG", quality=int(rng.uniform(95 - 65 * min(gain, harm, 1), 96))
        )
        picture = Image.open(file).copy()
    return picture


def binarised(picture: Image.Image, height: float, rng: np.random.Generator) -> Image.Image:
    """As a scanner thresholds dark print: strokes swell and merge, or thin and break."""
    soft = picture.filter(ImageFilter.GaussianBlur(height * rng.uniform(0.02, 0.085)))
    values = np.asarray(soft, np.float32)
    ink, paper = np.quantile(values, [0.02, 0.7])
    grain = smooth_noise(picture.size, height * rng.uniform(0.05, 0.25), rng)
    level = rng.uniform(0.38, 0.78) + grain * rng.uniform(0.01, 0.1)
    return to_picture(255 * (values > ink + level * (paper - ink)))
