"""Follow-up of events in the strain data."""

import sqlalchemy as sa

from gwcatdb.db.tables.columns import change_link, id_column, link, metadata, required

posteriors = sa.Table(
    "posteriors",
    metadata,
    id_column(),
    link("event_id", "events", index=True),
    required("file_name", sa.Text),
    required("sha256", sa.Text),
    required("format", sa.Text),
    sa.Column("label", sa.Text),
    sa.Column("waveform", sa.Text),
    sa.Column("cosmology", sa.Text),
    required("is_preview", sa.Boolean),
    required("n_samples", sa.Integer),
    change_link(),
)

# `lower` and `upper` are the 5th and 95th percentiles themselves, not offsets.
posterior_summaries = sa.Table(
    "posterior_summaries",
    metadata,
    link("posterior_id", "posteriors", primary_key=True),
    required("parameter", sa.Text, primary_key=True),
    required("unit", sa.Text),
    required("median", sa.Double),
    required("lower", sa.Double),
    required("upper", sa.Double),
    sa.Column("max_likelihood", sa.Double),
    sa.CheckConstraint("median BETWEEN lower AND upper", name="median_in_interval"),
)

# `content` is little-endian 64-bit floats. One position is one sample in all of a posterior's parameters.
posterior_samples = sa.Table(
    "posterior_samples",
    metadata,
    link("posterior_id", "posteriors", primary_key=True),
    required("parameter", sa.Text, primary_key=True),
    required("content", sa.LargeBinary),
)

# `posterior_id` is the posterior that gave the track, if one did, and `shows_template` says whether a search's
# template did. That is null for a picture that was stored before it was recorded.
spectrograms = sa.Table(
    "spectrograms",
    metadata,
    id_column(),
    link("event_id", "events", index=True),
    required("detector", sa.Text),
    required("strain_source", sa.Text),
    link("posterior_id", "posteriors", nullable=True),
    required("caption", sa.Text),
    required("png", sa.LargeBinary),
    change_link(),
    sa.Column("shows_template", sa.Boolean),
)
