"""Serve the studio on a loopback port."""

import secrets
import socket
import threading
from pathlib import Path

import uvicorn

import shapesieve as ss
from shapesieve.apps.studio.app import make_app
from shapesieve.apps.studio.folder import Folder
from shapesieve.apps.studio.kernels import prepare_finding


class Studio:
    """It listens from the moment it is made, so `url` may be opened before `run` is called."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        token = secrets.token_hex(16)
        config = uvicorn.Config(
            make_app(Folder(folder), token),
            lifespan="off",
            ws="none",
            log_level="warning",
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise ss.OptionError(f"port {port} cannot be used ({error})") from error
        # Otherwise each short answer waits 40 ms for the browser's acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{token}/"

    def run(self) -> None:
        threading.Thread(target=prepare_finding, daemon=True).start()  # while an image is chosen
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
