"""The container of a freeze: a ZIP file with checksums. It is read in memory, and never unpacked to disk."""

import hashlib
import io
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from typing import BinaryIO

from gwcatdb.db.freezes import ZIP_ERRORS
from gwcatdb.domain import limits

CHECKSUMS = "SHA256SUMS"
README = "README.txt"
TABLES = "tables/"

#: Under what either database stores as one value.
MAX_FREEZE_BYTES = 400 * limits.MEBIBYTE
#: Parsed, JSON takes up to thirty times the room of its text.
MAX_JSON_BYTES = 64 * limits.MEBIBYTE

#: The ZIP comment is this and the SHA-256 of every byte before it, which covers the container's own headers too.
_SEAL = b"gwcatdb-freeze sha256:"
_DIGEST_LENGTH = 64
_END_RECORD, _END_RECORD_LENGTH = b"PK\5\6", 22
_DIRECTORY_ENTRY = b"PK\1\2"
_CHECKSUM_LINE = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)


class MemberError(ValueError):
    """A member cannot be used. The message names it."""


def sha256(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


def pack_archive(members: Mapping[str, bytes]) -> bytes:
    checksums = "".join(f"{sha256(data)}  {name}\n" for name, data in members.items())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {**members, CHECKSUMS: checksums.encode()}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        archive.comment = _SEAL + b"0" * _DIGEST_LENGTH
    sealed = buffer.getvalue()[:-_DIGEST_LENGTH]
    return sealed + sha256(sealed).encode()


def is_sealed(data: bytes) -> bool:
    """Whether every byte is as it was written."""
    return sha256(memoryview(data)[:-_DIGEST_LENGTH]).encode() == data[-_DIGEST_LENGTH:]


def is_repacked(data: bytes) -> bool:
    """Whether the file ends as one does that another ZIP program wrote: with no comment."""
    return data[-_END_RECORD_LENGTH:].startswith(_END_RECORD)


def read_bounded(file: BinaryIO) -> bytes:
    data = file.read(MAX_FREEZE_BYTES + 1)
    if len(data) > MAX_FREEZE_BYTES:
        raise MemberError(f"It is larger than a freeze can be ({_size(MAX_FREEZE_BYTES)}).")
    return data


class Archive:
    """A ZIP file from outside, which may lie about its sizes. Folders are not members."""

    def __init__(self, data: bytes, *, most_bytes: int = limits.MAX_UNPACKED_BYTES) -> None:
        # Counted before `zipfile` builds an object for each.
        if data.count(_DIRECTORY_ENTRY) > limits.MAX_MEMBERS:
            raise MemberError(f"It has more than {limits.MAX_MEMBERS:,} members.")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS as error:
            raise MemberError(f"It is not a ZIP file, or is cut short ({error}).") from None
        entries = [each for each in self._zip.infolist() if each.file_size or not each.filename.endswith("/")]
        self.names = [each.filename for each in entries]
        self.unpacked_bytes = sum(each.file_size for each in entries)
        most_bytes = min(most_bytes, limits.MAX_IN_MEMORY_BYTES)
        if self.unpacked_bytes > most_bytes:
            largest = max(entries, key=lambda each: each.file_size).filename
            raise MemberError(f"It unpacks to more than the limit of {_size(most_bytes)}; the largest is {largest}.")

    def read(self, name: str, most_bytes: int | None = None) -> bytes:
        try:
            entry = self._zip.getinfo(name)
        except KeyError:
            raise MemberError(f"{name} is missing.") from None
        if most_bytes is not None and entry.file_size > most_bytes:
            raise MemberError(f"{name} is larger than its limit of {_size(most_bytes)}.")
        # `zipfile` puts no bound on what the other methods unpack at once.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise MemberError(f"{name} is compressed by another method than Deflate.")
        try:
            with self._zip.open(entry) as member:
                return member.read(entry.file_size + 1)
        except ZIP_ERRORS as error:
            raise MemberError(f"{name} is damaged ({error}).") from None

    def checksum_faults(self) -> list[str]:
        """A sentence for each member that is changed, missing, repeated or not listed."""
        try:
            text = self.read(CHECKSUMS, MAX_JSON_BYTES).decode(errors="replace")
        except MemberError as error:
            return [str(error)]
        expected = {name: digest for digest, name in _CHECKSUM_LINE.findall(text)}
        faults = []
        if text != "".join(f"{digest}  {name}\n" for name, digest in expected.items()):
            faults.append(f"{CHECKSUMS} is not a list of checksums with one line for each member.")
        for name, count in Counter(self.names).items():
            if count > 1:
                faults.append(f"{name} is there {count} times.")
            if name not in expected and name != CHECKSUMS:
                faults.append(f"{name} is not part of the freeze.")
        for name, digest in expected.items():
            try:
                if sha256(self.read(name)) != digest:
                    faults.append(f"{name} has changed: it does not match its line in {CHECKSUMS}.")
            except MemberError as error:
                faults.append(str(error))
        return faults


def _size(n_bytes: int) -> str:
    return f"{n_bytes / limits.MEBIBYTE:,.0f} MiB"
