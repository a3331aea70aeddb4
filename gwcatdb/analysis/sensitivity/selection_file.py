"""The campaign as a file in which a population code's threshold selects exactly our list."""

from pathlib import Path

import numpy as np

from gwcatdb.arrays import Booleans
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.sensitivity import COMBINED, UNION
from gwcatdb.files import require_writable_folder
from gwcatdb.hdf5 import open_unlocked
from gwcatdb.output.campaign_file import campaign_bytes

SUFFIXES = (".hdf", ".hdf5", ".h5")
#: The FAR, per year, of an injection that is in the list. It passes any threshold, and means nothing else.
_LISTED_FAR = 1e-30


def selection_bytes(content: CampaignContent, selection: str, is_found: Booleans, description: str) -> bytes:
    """Readers take the union of every field that is named as a FAR is, so the file has only one."""
    far = np.where(is_found, _LISTED_FAR, np.inf)
    statistic = {f"ifar_{selection}": 1 / far} if content.layout == "O3" else {f"{selection}_far": far}
    return campaign_bytes(content, statistic, [selection], description)


def require_replaceable(path: Path) -> None:
    """The file that the campaign came from has a like name, and took long to download."""
    require_writable_folder(path.parent)
    try:
        with open_unlocked(path) as file:
            is_ours = np.ravel(file.attrs.get("searches", [])).tolist() in ([COMBINED], [UNION])
    except OSError:
        is_ours = not path.exists()
    if not is_ours:
        raise InputError(f"{path} is there already, and `gwcatdb sensitivity` did not write it. Give another --out.")
