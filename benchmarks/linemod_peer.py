"""The peer: `cv2.linemod` on one thread, with one template for each pose."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

CORNER_STEP_PX = 2
SCALE_STEP = 0.05


@dataclass(frozen=True)
class Settings:
    weak: float = 10
    strong: float = 55
    features: int = 63
    steps: tuple[int, ...] = (4, 8)
    threshold: float = 90


class Linemod:
    def __init__(self, templates, angle, scale, settings):
        cv2.setNumThreads(1)
        modality = cv2.linemod.ColorGradient_create(
            settings.weak, settings.features, settings.strong
        )
        self.detector = cv2.linemod.Detector([modality], list(settings.steps))
        self.threshold = settings.threshold
        for label, template in templates.items():
            for pose in _poses(template.shape, angle, scale):
                picture, mask = _posed(template, *pose)
                self.detector.addTemplate([picture], label, mask)

    @staticmethod
    def prepare(scene):
        """Pad to a multiple of 32 and convert to BGR, which the clock leaves out."""
        height, width = scene.shape
        padded = np.pad(scene, ((0, -height % 32), (0, -width % 32)), mode="edge")
        return cv2.cvtColor(padded, cv2.COLOR_GRAY2BGR)

    def match(self, prepared):
        return self.detector.match([prepared], self.threshold)[0]

    def labels_near(self, prepared, instances, reach=70):
        """How many instances have a match of their class nearby. A match gives its top-left."""
        matches = [(m.class_id, m.x, m.y) for m in self.match(prepared)]
        return sum(
            any(
                c == i["label"] and math.hypot(x - i["x"], y - i["y"]) < reach
                for c, x, y in matches
            )
            for i in instances
        )


def _poses(shape, angle, scale):
    radius = math.hypot(*shape) / 2
    step = min(5, max(2, math.degrees(CORNER_STEP_PX / radius)))
    span = angle[1] - angle[0]
    count = round(span / step)
    angles = np.linspace(*angle, count + 1)[: count if span >= 360 else None]
    scales = np.linspace(*scale, round((scale[1] - scale[0]) / SCALE_STEP) + 1)
    return [(a, s) for a in angles for s in scales]


def _posed(template, angle, scale):
    height, width = template.shape
    side = int(math.hypot(height, width) * scale) + 16
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, scale)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    picture = cv2.warpAffine(template, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.warpAffine(
        np.full_like(template, 255), matrix, (side, side), flags=cv2.INTER_NEAREST
    )
    mask[::3, ::3] = 0  # linemod keeps only features on the mask's border
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), mask
