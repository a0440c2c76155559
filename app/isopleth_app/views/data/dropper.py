"""The place to drop files. Panel's own widgets hold a whole upload in memory, however large."""

from base64 import b64decode
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from isopleth.errors import InputError
from isopleth_app.views.data.uploads import Uploads


class Dropper(JSComponent):
    """The server asks for each piece in turn, so it holds one at a time."""

    hint = param.String("")
    arrived = param.String("", doc="Triggered with the key of each whole upload.")
    refused = param.String("", doc="Triggered with the reason.")

    _esm = "dropper.js"
    _stylesheets: ClassVar[list[str]] = ["dropper.css"]

    def __init__(self, uploads: Uploads, **params: Any) -> None:
        super().__init__(hint=f"Tables or grids, up to {uploads.limit_mb:,g} MB", **params)
        self._uploads = uploads

    def _handle_msg(self, message: Any) -> None:
        try:
            self._take(message)
        except InputError as error:
            self._refuse(str(error))
        except OSError as error:
            self._refuse(f"The server could not keep the upload ({error.strerror}).")
        except (KeyError, TypeError, ValueError, OverflowError):
            self._refuse("The upload was cut short. Drop the files again.")

    def _take(self, message: Any) -> None:
        uploads = self._uploads
        if "cancel" in message:
            uploads.abandon()
            return
        if "files" in message:
            uploads.begin([(str(name), int(size)) for name, size in message["files"]])
        else:
            uploads.write(b64decode(message["piece"]))
        wanted = uploads.wanted
        self._send_msg({"wanted": list(wanted or ())})
        if not wanted:
            self._announce("arrived", uploads.finish())

    def _refuse(self, reason: str) -> None:
        self._uploads.abandon()
        self._send_msg({"wanted": []})
        self._announce("refused", reason)

    def _announce(self, name: str, text: str) -> None:
        with param.discard_events(self):
            setattr(self, name, text)
        self.param.trigger(name)
