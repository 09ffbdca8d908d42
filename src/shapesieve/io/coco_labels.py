"""Read the boxes of a COCO file."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from shapesieve.core.errors import OptionError


class Truth(NamedTuple):
    label: str
    box: list[float]
    crowd: bool


class LabelledImage(NamedTuple):
    path: Path
    place: dict[str, int]
    """Its `page` or `frame`, if the file has several."""
    size: tuple[float, float]
    truths: list[Truth]


def read_coco(path: Path, folder: Path | None) -> list[LabelledImage]:
    try:
        data = json.loads(path.read_bytes())
        names = {entry["id"]: str(entry["name"]) for entry in data["categories"]}
        images = {entry["id"]: _image(entry, path, folder) for entry in data["images"]}
        if len(images) < len(data["images"]):
            raise ValueError("two images have one id")
        for entry in data["annotations"]:
            if entry["image_id"] not in images or entry["category_id"] not in names:
                raise ValueError(
                    f"annotation {entry.get('id')} names an unlisted image or category"
                )
            x, y, w, h = box = [float(number) for number in entry["bbox"]]
            if not (math.isfinite(x + y + w + h) and w >= 0 and h >= 0):
                raise ValueError(f"annotation {entry.get('id')} has the box {box}")
            crowd = bool(int(entry.get("iscrowd") or 0))
            images[entry["image_id"]].truths.append(Truth(names[entry["category_id"]], box, crowd))
    except OSError as error:
        raise OptionError(f"{path}: {error.strerror}") from error
    except KeyError as error:
        raise OptionError(f"{path}: not a COCO file (it lacks {error})") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise OptionError(f"{path}: not a COCO file ({error})") from error
    return list(images.values())


def _image(entry: dict[str, Any], labels: Path, folder: Path | None) -> LabelledImage:
    """Labelling tools keep images beside the file or in `images`; `--coco` names them as given."""
    home = labels.parent
    folders = [folder] if folder else [home, home / "images", home / ".." / "images", Path()]

    def located(key: str) -> Path:
        name = entry[key].replace("\\", "/")
        return next((f / name for f in folders if (f / name).is_file()), folders[0] / name)

    place: dict[str, int] = {key: int(entry[key]) for key in ("page", "frame") if key in entry}
    path = located("file_name")
    if isinstance(entry.get("source"), str):  # `--coco` has saved a picture of this page or frame
        whole = place and located("source").is_file()
        path, place = (located("source"), place) if whole else (path, {})
    width, height = (float(entry.get(side) or math.inf) for side in ("width", "height"))
    return LabelledImage(path, place, (width, height), [])
