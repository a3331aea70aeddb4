"""One server that releases come from, and its part of the cache."""

import hashlib
import io
import json
import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlsplit

import pooch
import requests
import urllib3

from gwcatdb.domain import limits
from gwcatdb.domain.errors import GwcatdbError, InputError, NotFoundError
from gwcatdb.files import user_path

log = logging.getLogger(__name__)

_ATTEMPTS = 5
_FIRST_WAIT_S = 0.5
_LONGEST_WAIT_S = 600
_TIMEOUT_S = 60
_PASSING_FAULTS = (408, 413, 429, 500, 502, 503, 504)
_BAR_STEPS = 20


class DownloadError(GwcatdbError):
    """A server is out of reach, or what it sent is broken."""


class _PassingFaultError(Exception):
    def __init__(self, cause: str, wait_s: float | None = None) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


class Progress:
    """Logs a bar each time that it grows by a step."""

    def __init__(self, title: str, total: int, unit: str = "") -> None:
        self._title, self._total, self._unit, self._steps = title, total, unit, -1

    def show(self, done: int) -> None:
        steps = min(_BAR_STEPS * done // self._total, _BAR_STEPS) if self._total else 0
        if steps > self._steps:
            self._steps = steps
            share = f" [{'#' * steps:-<{_BAR_STEPS}}] {100 * steps // _BAR_STEPS}% of {self._unit}"
            log.info("%s%s", self._title, share if self._total else "")


class Server:
    """`variable` names the environment variable that may hold a mirror's address."""

    def __init__(self, variable: str, default_address: str, cache: Path | None) -> None:
        self._address = (os.environ.get(variable) or default_address).rstrip("/")
        try:
            parts = urlsplit(self._address)
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"{variable} must be an address that begins with https:// or http://. Correct it.")
        #: Without any user name and password.
        self.name = parts.netloc.rpartition("@")[2]
        root = cache or user_path(os.environ.get("GWCATDB_CACHE") or pooch.os_cache("gwcatdb"))
        self.cache = root / quote(self.name + parts.path, safe="")

    def json(self, path: str) -> Any:
        def attempt() -> Any:
            body = io.BytesIO()
            self._transfer(path, body, limits.SMALL_IN_MEMORY_BYTES, None)
            try:
                return json.loads(body.getvalue())
            except (ValueError, RecursionError):
                raise _PassingFaultError("the reply is not JSON") from None

        return self._retrying(path, attempt)

    def download(self, path: str, target: Path, md5: str | None, check: Callable[[Path], object]) -> None:
        """The file reaches `target` only when it has the checksum or, if none is known, passes `check`."""

        def attempt() -> None:
            with staged(target) as part:
                with part.open("wb") as file:
                    found = self._transfer(path, file, limits.MAX_FILE_BYTES, f"Downloading {target.name}")
                if md5 is None:
                    check(part)
                elif found != md5:
                    raise DownloadError(
                        f"{target.name} from {self.name} has the MD5 checksum {found}, and should have {md5}. "
                        "It was not kept. Try again, or download it by hand and give it to `gwcatdb ingest`."
                    )

        self._retrying(path, attempt)

    def _retrying(self, path: str, attempt: Callable[[], Any]) -> Any:
        for number in range(1, _ATTEMPTS + 1):
            try:
                return attempt()
            except _PassingFaultError as fault:
                cause = str(fault)
                wait_s = _FIRST_WAIT_S * 2 ** (number - 1) if fault.wait_s is None else fault.wait_s
            if wait_s > _LONGEST_WAIT_S:
                raise DownloadError(f"{self.name} asks for a wait of {wait_s / 60:,.0f} minutes. Try again then.")
            if number < _ATTEMPTS:
                log.info("%s: %s. Trying again in %g s", self.name, cause, wait_s)
                time.sleep(wait_s)
        raise DownloadError(
            f"{self.name}{path} failed {_ATTEMPTS} times: {cause}. Check the connection and try again, "
            "or download the release by hand and give it to `gwcatdb ingest`."
        )

    def _transfer(self, path: str, file: IO[bytes], most_bytes: int, title: str | None) -> str:
        """Copy one reply into `file`, and return its MD5."""
        digest, n_bytes = hashlib.md5(usedforsecurity=False), 0
        try:
            with requests.get(self._address + path, stream=True, timeout=_TIMEOUT_S) as response:
                self._require_success(response, path)
                length = response.headers.get("Content-Length", "")
                total = int(length) if length.isdecimal() else 0
                progress = Progress(title or "", total, f"{total / 1e6:,.1f} MB")
                for chunk in response.iter_content(limits.MEBIBYTE) if total <= most_bytes else ():
                    if (n_bytes := n_bytes + len(chunk)) > most_bytes:
                        break
                    file.write(chunk)
                    digest.update(chunk)
                    if title:
                        progress.show(n_bytes)
        except requests.RequestException as error:
            # Its own text may hold the address, and so a mirror's password.
            raise _PassingFaultError(f"the connection failed ({type(error).__name__})") from None
        if max(total, n_bytes) > most_bytes:
            raise DownloadError(f"{self.name}{path} is larger than the limit of {most_bytes // limits.MEBIBYTE:,} MiB.")
        if n_bytes < total and "Content-Encoding" not in response.headers:
            raise _PassingFaultError("the reply was cut short")
        return digest.hexdigest()

    def _require_success(self, response: Any, path: str) -> None:
        status = response.status_code
        if status in _PASSING_FAULTS:
            try:
                wait_s = urllib3.Retry().get_retry_after(response.raw)
            except urllib3.exceptions.InvalidHeader:
                wait_s = None
            raise _PassingFaultError(f"the server answered {status}", wait_s)
        if status == 404:
            raise NotFoundError(f"{self.name} has no {path}. Check the name, or the mirror's address.")
        if status != 200:
            raise DownloadError(f"{self.name}{path} was refused with status {status}. Download the release by hand.")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` only if nothing goes wrong."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".part-", dir=target.parent) as folder:
            yield Path(folder, target.name)
            Path(folder, target.name).replace(target)
    except OSError as error:
        raise InputError(f"Cannot write into {target.parent}: {error.strerror}. Give another --cache.") from None
