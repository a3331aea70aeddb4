"""The bare table of samples that a low-latency Bilby run uploads to GraceDB."""

from collections.abc import Mapping
from typing import Any

from gwcatdb.followup.files import whole
from gwcatdb.followup.posteriors.analysis import Analysis, floats, is_record_table, unused_names, used_columns


def recognises(tree: Mapping[str, Any]) -> bool:
    return is_record_table(tree.get("posterior_samples"))


def read(tree: Mapping[str, Any]) -> Analysis:
    samples = whole(tree["posterior_samples"])
    columns = used_columns(samples)
    if "time" in samples.dtype.names:
        columns.setdefault("geocent_time", floats(samples["time"]))
    unread = unused_names(samples.dtype.names, [*columns, "time"])
    return Analysis(format="Bilby", columns=columns, unread_columns=unread)
