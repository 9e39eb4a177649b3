"""Locate the cache folder, and download files into it."""

import hashlib
import os
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from .._runtime import warn

# A download is given up when the server has sent nothing for this many seconds.
TIMEOUT = 30.0


def get_data_home(data_home: str | os.PathLike[str] | None = None) -> Path:
    """Return the folder that downloads are kept in.

    Parameters
    ----------
    data_home : path, optional
        The folder. By default it is the environment variable ``SKGRAPHSTAT_DATA``
        or, without that, ``~/skgraphstat_data``.

    Returns
    -------
    pathlib.Path
        The folder, which is created by the first download.

    Examples
    --------
    >>> from skgraphstat.datasets import get_data_home
    >>> get_data_home("downloads").name
    'downloads'
    """
    folder = data_home or os.environ.get("SKGRAPHSTAT_DATA") or "~/skgraphstat_data"
    return Path(folder).expanduser()


def cached_file(
    url: str, data_home: str | os.PathLike[str] | None, sha256: str | None = None
) -> Path:
    """Return the cache's copy of ``url``, downloading it if it is absent or damaged."""
    folder = get_data_home(data_home)
    name = url.rpartition("/")[2]
    path = folder / name
    if path.is_file():
        if _matches(path.read_bytes(), sha256):
            return path
        message = f"{path} has the wrong SHA256 checksum, so it is downloaded again."
        warn(message)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with urlopen(url, timeout=TIMEOUT) as response:
            data = response.read()
        if not _matches(data, sha256):
            raise OSError(f"its SHA256 checksum is not {sha256}")
        # The file gets its name only when it is whole.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, name).write_bytes(data)
            return Path(scratch, name).replace(path)
    except (OSError, HTTPException) as error:
        raise OSError(
            f"Could not download {url} ({error}). Try again, or get that file another "
            f"way and save it as {path}. The environment variable "
            "SKGRAPHSTAT_DATA chooses the folder."
        ) from error


def _matches(data: bytes, sha256: str | None) -> bool:
    return sha256 is None or hashlib.sha256(data).hexdigest() == sha256
