"""Take a dropped file into the folder, once it is whole and known to be usable."""

import secrets
from collections.abc import AsyncIterator
from pathlib import Path

from fastapi.concurrency import run_in_threadpool

import shapesieve as ss
from shapesieve.apps.studio.folder import Folder, kind_of


async def receive_upload(folder: Folder, name: str, chunks: AsyncIterator[bytes]) -> dict[str, str]:
    folder.new_name(name)
    if (kind := kind_of(name)) is None:
        raise ss.OptionError(f"{name}: not an image, an SVG or DXF drawing, a font or a reader")
    draft = folder.kept(f"upload-{secrets.token_hex(6)}{Path(name).suffix}")
    try:
        with draft.open("xb") as file:
            async for chunk in chunks:
                file.write(chunk)
        await run_in_threadpool(_check, draft, kind)
        return {"name": await run_in_threadpool(folder.adopt, draft, name), "kind": kind}
    except ss.ShapesieveError as error:
        raise ss.ShapesieveError(str(error).replace(str(draft), name)) from error
    finally:
        draft.unlink(missing_ok=True)


def _check(path: Path, kind: str) -> None:
    """A drawing's faults depend on its scale, so its card reports them."""
    if kind == "image":
        ss.load_image(path)
    elif kind == "font":
        ss.from_font(path, "", 48)
