"""Fetch one file, whole or not at all."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from isopleth.errors import InputError
from isopleth.progress import Progress, silent

_TIMEOUT_S = 60


def download(
    url: str,
    target: Path,
    *,
    max_bytes: float = 4e9,
    finish: Callable[[Path], None] = lambda path: None,
    progress: Progress = silent,
) -> None:
    """Save `url` as `target`. `finish` checks or rewrites the file before it takes that name."""
    import pooch
    import requests

    parts = urlsplit(url)
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without secrets

    def fetch(url: str, partial: str, _: object) -> None:
        with requests.get(url, stream=True, timeout=_TIMEOUT_S) as response:
            if not response.ok:
                # ERDDAP says 404 both for an empty result and an unknown name; the body says which.
                body = next(response.iter_content(400), b"").decode(errors="replace")
                said = "" if body.lstrip().startswith("<") else " ".join(body.split())
                raise InputError(
                    f"{shown} answered {response.status_code} {said or response.reason}. "
                    "Check the address, or try again later."
                )
            total, done = int(response.headers.get("Content-Length", 0)), 0
            with Path(partial).open("wb") as out:
                for block in response.iter_content(1 << 18):
                    done += out.write(block)
                    if max(total, done) > max_bytes:
                        raise InputError(
                            f"{shown} is larger than {max_bytes / 1e6:,g} MB. Ask for a part of "
                            "it, or raise max_unpacked_mb."
                        )
                    progress(min(done / total, 1.0) if total else 0.0, f"Downloading {target.name}")
        finish(Path(partial))

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, None, target.name, target.parent, downloader=fetch)
    except requests.RequestException as error:
        raise InputError(
            f"The download of {shown} failed or was cut short ({type(error).__name__}). Check the "
            "connection and try again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{target.name} could not be saved ({error.strerror or error}). Free some space, or "
            "set ISOPLETH_DATA to a folder that you can write to."
        ) from error
