"""Hand a file or a script to the browser."""

from base64 import b64encode
from pathlib import Path
from typing import ClassVar

from panel.custom import JSComponent

_PIECE_BYTES = 3 << 20


class Courier(JSComponent):
    """A file goes a piece at a time over the page's own connection, so no URL ever leads to it."""

    _esm = "courier.js"
    _stylesheets: ClassVar[list[str]] = ["courier.css"]

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._queue: list[Path] = []
        self._sent = 0

    def deliver(self, path: Path) -> None:
        """Have the browser download this file, and then remove it and its folder."""
        self._queue.append(path)
        if len(self._queue) == 1:
            self._send_piece()

    def show(self, script: str) -> None:
        """Copy a script to the clipboard if the browser allows, and show it."""
        self._send_msg({"script": script})

    def _handle_msg(self, message: object) -> None:
        if self._queue:
            self._send_piece()

    def _send_piece(self) -> None:
        path = self._queue[0]
        with path.open("rb") as stream:
            stream.seek(self._sent)
            piece = stream.read(_PIECE_BYTES)
        self._sent += len(piece)
        self._send_msg({"piece": b64encode(piece).decode(), "name": path.name})
        if not piece:
            self._sent = 0
            self._queue.pop(0).unlink()
            path.parent.rmdir()
            self._handle_msg("next")
