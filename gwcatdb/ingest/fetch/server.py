"""One server that releases, segments or strain come from, and its part of the cache."""

import json
import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests
import urllib3
from rich import filesize

from gwcatdb.domain import limits
from gwcatdb.domain.errors import GwcatdbError, InputError, NotFoundError
from gwcatdb.files import cache_folder
from gwcatdb.progress import advance

log = logging.getLogger(__name__)

_ATTEMPTS = 5
_BACKOFF_S = 0.5
_LONGEST_WAIT_S = 600
_TIMEOUT_S = 60
_THROTTLED = 429
_PASSING_FAULTS = (408, 413, _THROTTLED, 500, 502, 503, 504)
_PROGRESS_STEPS = 20
RELEASE_BY_HAND = "download the release by hand and give it to `gwcatdb ingest`"


class DownloadError(GwcatdbError):
    """A server is out of reach, or what it sent is broken."""


def log_progress(subject: str, before: int, done: int, total: int, printed_total: str) -> None:
    """Log the share that is done, if it has grown by a step since `before`."""
    if done <= total and _PROGRESS_STEPS * done // total > _PROGRESS_STEPS * before // total:
        log.info("Downloading %s: %d%% of %s", subject, 100 * done // total, printed_total)
    advance(min(done, total), total)


class Server:
    """Zenodo, GWOSC or a mirror of one. It tries again after a passing fault, and follows redirects.

    `variable` names the environment variable that may hold a mirror's address. `by_hand` tells the user how to do
    without the server.
    """

    def __init__(self, variable: str, default_address: str, cache: Path | None, by_hand: str = RELEASE_BY_HAND) -> None:
        self._by_hand = by_hand
        # Zenodo refuses the User-Agent of requests.
        self._headers = {"User-Agent": f"gwcatdb/{metadata.version('gwcatdb')}"}
        self._address = (os.environ.get(variable) or default_address).rstrip("/")
        try:
            parts = urlsplit(self._address)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"{variable} must be an address that begins with https:// or http://. Correct it.")
        #: Without any user name and password.
        self.name = parts.netloc.rpartition("@")[2]
        self._prefix = parts.path
        root = cache or cache_folder()
        self.cache = root / quote(self.name + parts.path, safe="")

    def path_of(self, link: str) -> str:
        """The path of a link, without its host, so that it cannot lead away from the server that was asked for."""
        return "/" + urlsplit(link).path.removeprefix(f"{self._prefix}/").lstrip("/")

    def json(self, path: str) -> Any:
        return self._get(path, limits.SMALL_IN_MEMORY_BYTES, lambda chunks, _: json.loads(b"".join(chunks)))

    def download(self, path: str, target: Path) -> None:
        def write(chunks: Iterator[bytes], total_bytes: int) -> None:
            log.info("Downloading %s", target.name)
            with target.open("wb") as file:
                for chunk in chunks:
                    before = file.tell()
                    file.write(chunk)
                    log_progress(target.name, before, file.tell(), total_bytes, filesize.decimal(total_bytes))

        self._get(path, limits.MAX_FILE_BYTES, write)

    def _get(self, path: str, most_bytes: int, take: Callable[[Iterator[bytes], int], Any]) -> Any:
        """Give `take` the chunks of a reply and its stated length, or zero, until it has had a whole one."""
        # Mounted on a session, the policy would not cover a reply that breaks off, and would wait any length of time.
        retry = urllib3.Retry(total=_ATTEMPTS - 1, backoff_factor=_BACKOFF_S)
        url = self._address + path
        while True:
            asked_wait_s, is_throttled = None, False
            try:
                with requests.get(url, headers=self._headers, stream=True, timeout=_TIMEOUT_S) as response:
                    if response.status_code not in _PASSING_FAULTS:
                        self._require_success(response.status_code, path)
                        total_bytes = response.raw.length_remaining or 0
                        return take(self._chunks(response, path, total_bytes, most_bytes), total_bytes)
                is_throttled = response.status_code == _THROTTLED
                cause = f"the server answered {response.status_code}"
                if is_throttled:
                    cause += ", as it is limiting requests"
                with suppress(urllib3.exceptions.InvalidHeader):
                    asked_wait_s = retry.get_retry_after(response.raw)
            except requests.RequestException as error:
                # Its own text may hold the address, and so a mirror's password.
                cause = f"the connection failed ({type(error).__name__})"
            except (ValueError, RecursionError):
                cause = "the reply is not JSON"
            try:
                retry = retry.increment()
            except urllib3.exceptions.MaxRetryError:
                wait = f"Wait the {asked_wait_s:,.0f} s that it asks for" if asked_wait_s else "Wait a few minutes"
                raise DownloadError(
                    f"{self.name}{path} failed {_ATTEMPTS} times: {cause}. "
                    f"{wait if is_throttled else 'Check the connection'} and try again, or {self._by_hand}."
                ) from None
            if (wait_s := asked_wait_s or retry.get_backoff_time()) > _LONGEST_WAIT_S:
                raise DownloadError(
                    f"{self.name}: {cause}, and asks for a wait of {wait_s / 60:,.0f} minutes. "
                    f"Try again then, or {self._by_hand}."
                )
            log.info("%s: %s. Trying again in %g s", self.name, cause, wait_s)
            time.sleep(wait_s)

    def _chunks(self, response: Any, path: str, total_bytes: int, most_bytes: int) -> Iterator[bytes]:
        """urllib3 raises an error for a reply that is shorter than it was stated to be."""
        chunks, n_bytes = response.iter_content(limits.MEBIBYTE), 0
        while max(total_bytes, n_bytes) <= most_bytes:
            if (chunk := next(chunks, None)) is None:
                return
            n_bytes += len(chunk)
            yield chunk
        raise DownloadError(f"{self.name}{path} is larger than the limit of {most_bytes // limits.MEBIBYTE:,} MiB.")

    def _require_success(self, status: int, path: str) -> None:
        if status == 404:
            raise NotFoundError(f"{self.name} has no {path}. Check the name, or the mirror's address.")
        if status != 200:
            raise DownloadError(f"{self.name}{path} was refused with status {status}. Try later, or {self._by_hand}.")


@contextmanager
def staged(folder: Path, name: str) -> Iterator[Path]:
    """A hidden path in the cache to write to. What is not moved from there is deleted."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".part-", dir=folder) as hidden:
            yield Path(hidden, name)
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}. Give another --cache.") from None
