"""Locate the cache folder, and download files into it."""

import os
from http.client import HTTPException
from pathlib import Path

from sklearn.datasets import fetch_file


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return fetch_file(url, folder, name, sha256, n_retries=0)
    except (OSError, HTTPException) as error:
        raise OSError(
            f"Could not download {url} ({error}). Try again, or get that file another "
            f"way and save it as {folder / name}. The environment variable "
            "SKGRAPHSTAT_DATA chooses the folder."
        ) from error
