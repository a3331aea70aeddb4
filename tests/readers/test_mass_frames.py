"""Masses whose column's description states their frame."""

import io
from pathlib import Path

import h5py
import pyarrow
import pytest
from astropy.io import fits
from astropy.table import Column, QTable, Table
from pyarrow import parquet

from gwcatdb.readers import read
from tests.readers.samples import compound, search_summary
from tests.support import T0, trigger

TRIGGER = {"gps_time": T0, "pipeline": "gstlal", "far_hz": 1e-9, "snr": 12.0}
SOURCE = "Source-frame mass"


def described(row, name, description, unit="solMass"):
    table = Table([row])
    table[name] = Column([28.0], unit=unit, description=description)
    return table


def by_astropy(file_format, **options):
    def write(table, name, path):
        table.write(path, format=file_format, **options)
        return path

    return write


def fits_card(keyword):
    def write(table, name, path):
        part, number = fits.table_to_hdu(Table(table.as_array())), len(table.columns)
        if keyword == "TCOMM":
            part.header[f"TCOMM{number}"] = table[name].description
        else:
            part.header.comments[f"TTYPE{number}"] = table[name].description
        part.writeto(path)
        return path

    return write


def mrt_note(table, name, path):
    text, description = io.StringIO(), table[name].description
    table[name].description = "Mass (1)"
    table.write(text, format="ascii.mrt")
    path.write_text(text.getvalue().replace("Notes:", f"Note (1): This is the\n    {description}."))
    return path


def parquet_field(table, name, path):
    plain = pyarrow.Table.from_pandas(table.to_pandas())
    field = plain.schema.field(name).with_metadata({"description": table[name].description})
    parquet.write_table(plain.cast(plain.schema.set(len(table.columns) - 1, field)), path)
    return path


def hdf5_datasets(group):
    def write(table, name, path):
        with h5py.File(path, "w") as file:
            for column in table.itercols():
                file[f"{group}/{column.name}"] = column.astype("S") if column.dtype.kind == "U" else column
            file[group][name].attrs["Description"] = table[name].description
        return path

    return write


def hdf5_compound(table, name, path):
    with h5py.File(path, "w") as file:
        file["rows"] = compound(table.to_pandas().to_dict("records"))
        file["rows"].attrs[name] = table[name].description
    return path


def vizier(table, name, path):
    header = f"#Column\t{name}\t(F4.1)\t{table[name].description}\t[ucd=phys.mass]\n"
    path.write_text(header + table.to_pandas().to_csv(sep=";", index=False))
    return path


WRITERS = {
    "MRT": by_astropy("ascii.mrt"),
    "MRT note": mrt_note,
    "ECSV": by_astropy("ascii.ecsv"),
    "VOTable": by_astropy("votable", tabledata_format="binary2"),
    "FITS": by_astropy("fits"),
    "FITS TCOMM": fits_card("TCOMM"),
    "FITS TTYPE": fits_card("TTYPE"),
    "Parquet": by_astropy("parquet"),
    "Parquet field": parquet_field,
    "HDF5": lambda table, name, path: table.write(str(path), "rows", format="hdf5", serialize_meta=True) or path,
    "HDF5 datasets": hdf5_datasets("rows"),
    "HDF5 compound": hdf5_compound,
    "VizieR": vizier,
    "Table": lambda table, name, path: table,
    "QTable": lambda table, name, path: QTable(table),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_source_frame_mass_is_no_templates(write, tmp_path, caplog):
    def chirp_masses(description, file):
        source = write(described(TRIGGER, "Mchirp", description), "Mchirp", tmp_path / file)
        return read([source]).triggers["chirp_mass"].dropna().tolist()

    assert chirp_masses("Detector-frame mass", "a") == [28]
    assert not caplog.records
    assert chirp_masses(SOURCE, "b") == []
    assert "these columns were not read: 'Mchirp (source frame)'" in caplog.text


@pytest.mark.parametrize("write", [*WRITERS.values(), hdf5_datasets("injections")], ids=[*WRITERS, "HDF5 set"])
def test_it_is_an_injections_source_frame_mass(write, tmp_path):
    source = write(described({"gps_time": T0}, "mass2", SOURCE), "mass2", tmp_path / "a")
    found = read([], injections=[source]).injections
    assert found[["mass2", "mass2_source"]].dropna(axis=1).to_dict("records") == [{"mass2_source": 28}]


@pytest.mark.parametrize("name", ["Mtot", "m1", "m2 [Msun]", "mass1_H1", "Mc_GstLAL", "m1_GstLAL", "chirp_mass_new"])
def test_every_column_of_masses(name):
    wide = {"gps_time": T0, "far_hz_gstlal": 1e-9, "snr_gstlal": 9, "far_new (Hz)": 1e-9, "snr_new": 9}
    row = wide if name.endswith(("GstLAL", "new")) else TRIGGER
    for description, n_masses in (("Mass", 1), (SOURCE, 0)):
        assert read([described(row, name, description)]).triggers.filter(like="mass").count().sum() == n_masses


@pytest.mark.parametrize(
    ("name", "description", "target"),
    [
        ("m1", "Primary mass in the frame of the source", "mass1_source"),
        ("m1", "Mass in the source's rest frame", "mass1_source"),
        ("m1", "Primary mass (source)", "mass1_source"),
        ("m1", "Median of mass_1_source", "mass1_source"),
        ("m1", "De-redshifted mass", "mass1_source"),
        ("m1_msun", "SOURCE\nFRAME", "mass1_source"),
        ("m1", "Mass of the source's primary", None),
        ("m1", "Detector-frame mass of the source's primary", "mass1"),
        ("m1", "Redshifted mass", "mass1"),
        ("m1", "Converted from the detector frame to the source frame", None),
        ("m1", "Divide by (1+z) for the source frame", None),
        ("m1", "Mass, not in the source frame", None),
        ("m1_det", SOURCE, None),
        ("m1_source", "Detector-frame mass", None),
        ("m1_det", "Source-frame mass times (1+z)", "mass1"),
        ("m1_source", "Source-frame mass; times (1+z) for the detector frame", "mass1_source"),
    ],
)
def test_wordings(name, description, target, caplog):
    found = read([], injections=[described({"gps_time": T0}, name, description)]).injections
    assert list(found.filter(like="mass").dropna(axis=1)) == ([target] if target else [])
    assert ("(source or detector frame?)" in caplog.text) == (target is None)


def test_a_source_frame_mass_in_another_unit_is_not_taken_for_solar_masses(caplog):
    table = described({"gps_time": T0}, "mass1_source", SOURCE, unit="dex(solMass)")
    assert read([], injections=[table]).injections["mass1_source"].isna().all()
    assert "not read: 'mass1_source (dex solMass)'" in caplog.text


def test_our_own_descriptions_leave_the_masses_as_they_are(table, catalogue):
    masses = {"chirp_mass": 26.0, "total_mass": 60.0, "mass1": 31.0, "mass2": 29.0, "mass1_h1": 31.0}
    catalogue.ingest(table(trigger(**masses)), release="a")
    for suffix in ("ecsv", "vot", "fits", "parquet"):
        catalogue.export("a", out=f"a.{suffix}")
        assert read([Path(f"a.{suffix}")]).triggers[list(masses)].to_dict("records") == [masses]


@pytest.mark.parametrize(
    "description",
    ["Chirp mass of the source", "Chirp mass, source", "Corrected for redshift", "M^{src}", "Mass divided by (1+z)"],
)
def test_a_description_that_hints_at_the_source_frame_leaves_the_mass_unread(description, caplog):
    assert (
        read([by_astropy("ascii.ecsv")(described(TRIGGER, "mchirp", description), "", Path("t.ecsv"))])
        .triggers["chirp_mass"]
        .isna()
        .all()
    )
    assert "source or detector frame?" in caplog.text


@pytest.mark.parametrize(
    ("stated", "chirp_mass"),
    [({"chirp_mass_source": 30}, 0), ({"Mtot (source frame)": 69}, 0), ({"chirp_mass_source": 20}, 30.03)],
)
def test_two_masses_that_give_a_source_frame_mass_are_in_that_frame(table, stated, chirp_mass):
    found = read([table(TRIGGER | stated | {"m1": 35, "m2": 34})]).triggers.fillna({"chirp_mass": 0, "mass1": 0})
    assert (found["chirp_mass"][0].round(2), found["mass1"][0]) == (chirp_mass, 35 if chirp_mass else 0)


@pytest.mark.parametrize("dataset", ["search_summary", "gstlal"])
def test_a_search_summary_names_the_mass_that_its_frame_leaves_unread(dataset, tmp_path, caplog):
    path = tmp_path / "summary.h5"
    path.write_bytes(search_summary())
    with h5py.File(path, "a") as file:
        file[dataset].attrs["mchirp"] = SOURCE
    masses = read([path]).triggers["chirp_mass"].dropna().tolist()
    assert masses == ([] if dataset == "gstlal" else [20])
    assert "'mchirp (source frame)'" in caplog.text
