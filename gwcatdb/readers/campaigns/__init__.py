"""The LVK's sensitivity injections, in the O3, O4 and cumulative layouts. They run to gigabytes, and are read apart."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gwcatdb.domain import limits
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.records import Source
from gwcatdb.files import HeldTable
from gwcatdb.hdf5 import open_unlocked
from gwcatdb.readers.campaigns.layouts import layout_of, read_layout
from gwcatdb.readers.containers import damaged, too_large
from gwcatdb.readers.hdf5 import Loader

log = logging.getLogger(__name__)


def campaign_file(source: Path | HeldTable) -> Path | None:
    """The campaign that this is, or that is all which this folder holds. None for anything else."""
    if not isinstance(source, Path):
        return None
    try:
        if source.is_dir():
            [source] = (path for path in source.iterdir() if not path.name.startswith("."))
        # A pipe could be read only once.
        if not source.is_file():
            return None
        with open_unlocked(source) as opened:
            return source if layout_of(opened) else None
    except (OSError, ValueError):
        # The other readers say what is wrong with it.
        return None


def read_campaign(path: Path) -> tuple[CampaignContent, Source]:
    """Read and check a `campaign_file`."""
    if (n_bytes := path.stat().st_size) > limits.MAX_FILE_BYTES:
        raise too_large(path.name, "is", limits.MAX_FILE_BYTES)
    log.info("Reading %s", path.name)
    try:
        with ThreadPoolExecutor(1) as pool, open_unlocked(path) as opened:
            sha256 = pool.submit(_sha256, path)
            content = read_layout(opened, path.name, Loader(path.name, n_bytes))
            return content, Source(path.name, sha256.result(), "injections", f"{content.layout} sensitivity injections")
    except (OSError, RuntimeError) as error:
        raise damaged(path.name, error) from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
