"""`shapesieve studio`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from shapesieve.apps.cli.messages import announce_compiling, tell
from shapesieve.core.extras import optional_module

_PACKAGES = "cachetools", "fastapi", "uvicorn"


def studio(
    folder: Path = Path(),
    /,
    *,
    port: int = 0,
    open_browser: Annotated[bool, Parameter(name="--open", show_default=False)] = False,
) -> None:
    """Teach shapes and text in the browser, and try them on a folder's images.

    Parameters
    ----------
    folder
        The images. The studio keeps its work there, and touches nothing outside it.
    port
        The port on 127.0.0.1. With 0, a free one is taken.
    open_browser
        Open the page in the default browser.
    """
    for package in _PACKAGES:
        optional_module(package, " ".join(_PACKAGES), "the studio")
    import signal
    import threading
    import webbrowser

    from shapesieve.apps.studio.server import Studio

    server = Studio(folder, port)
    tell(f"the studio for {folder.resolve()} is at this address; Ctrl+C stops it")
    print(server.url, flush=True)
    if open_browser:  # a terminal's browser would not return until the page had loaded
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    announce_compiling()
    # The server passes Ctrl+C on once it has closed. Python would then wait for any long search.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server.run()
