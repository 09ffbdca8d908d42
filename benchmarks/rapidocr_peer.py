"""RapidOCR on one thread, at the settings that suit each kind of input."""

import numpy as np
from rapidocr import RapidOCR

_ONE_THREAD = {
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    "Global.log_level": "error",
}


def peer(mode):
    """A function from an image to its lines of text. `mode` is photograph, crop or line."""
    import cv2

    cv2.setNumThreads(1)
    crop = {"Det.limit_side_len": 64, "Global.use_cls": False}
    engine = RapidOCR(params=_ONE_THREAD | ({} if mode == "photograph" else crop))

    def read(image):
        pixels = np.dstack([image] * 3) if image.ndim == 2 else image[..., ::-1].copy()
        return list(engine(pixels, use_det=mode != "line").txts or [])

    return read
