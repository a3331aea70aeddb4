"""How long ingest takes on a candidate tarball, against just reading through it.

Run it from the project's root: python -m benchmarks.tarball
"""

import argparse
import gzip
import json
import logging
import resource
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

from gwcatdb import Catalogue
from tests.readers.samples import coinc_xml
from tests.support import T0

SEARCHES = {
    "gstlal_allsky": "GSTLAL_AllSky",
    "mbta_all_sky": "MBTA_AllSky",
    "pycbc_all_sky": "PYCBC_AllSky",
    "pycbc_highmass": "PYCBC_HighMass",
}
#: A BAYESTAR map has 19,200 pixels, each with an index and four doubles: 770 kB.
N_PIXELS = 19_200


def write_archive(path, n_triggers):
    rng = np.random.default_rng(1)
    pixels = np.column_stack([np.arange(N_PIXELS), rng.lognormal(size=(N_PIXELS, 4))])
    sky_map = b"SIMPLE  =                    T".ljust(5760) + pixels.astype(">f8").tobytes()
    spectrum = "\n".join(f"{n / 4} {value:.15e}" for n, value in enumerate(rng.lognormal(-105, 1, 4096)))
    spectra = f'<Array Name="psd:array"><Stream>{spectrum}</Stream></Array>' * 2

    def padded(content):
        return content + bytes(-len(content) % tarfile.BLOCKSIZE)

    def header(name, content):
        entry = tarfile.TarInfo(f"search_data_products/{name}")
        entry.size = len(content)
        return entry.tobuf()

    # A gzip file may be written in pieces, so what every trigger shares is compressed only once.
    packed_map, packed_spectra = gzip.compress(padded(sky_map)), gzip.compress(spectra.encode())
    with path.open("wb") as file:
        for number in range(n_triggers):
            folder, tag = list(SEARCHES.items())[number % len(SEARCHES)]
            gps_time = T0 + 3000 * number
            stem = f"H1L1-{tag}-{gps_time:.0f}-1"
            xml, p_astro = coinc_xml(gps_time, extra=spectra), json.dumps({"Astro": rng.random()}).encode()
            before, _, after = padded(xml).partition(spectra.encode())
            file.write(gzip.compress(header(f"{folder}/{stem}.xml", xml) + before) + packed_spectra)
            after += header(f"{folder}/pastro/{stem}.json", p_astro) + padded(p_astro)
            file.write(gzip.compress(after + header(f"{folder}/skymaps/{stem}.fits", sky_map)) + packed_map)
        file.write(gzip.compress(bytes(tarfile.RECORDSIZE)))


def read_through(path):
    with tarfile.open(path, "r:gz") as archive:
        for entry in archive:
            archive.extractfile(entry).read()


def timed(name, work):
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    result = work()
    cpu_s, wall_s = time.process_time() - cpu_s, time.perf_counter() - wall_s
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{name}: {cpu_s:.1f} s of CPU, {wall_s:.1f} s of wall time, peak memory {peak_mb:.0f} MB")
    return cpu_s, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triggers", type=int, default=1400)
    n_triggers = parser.parse_args().triggers
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "search_data.tar.gz")
        write_archive(path, n_triggers)
        print(f"{n_triggers:,} triggers in {path.stat().st_size / 1e6:,.0f} MB")
        reading_s, _ = timed("Reading through", lambda: read_through(path))
        catalogue = Catalogue(Path(folder, "catalogue.sqlite"))
        ingest_s, summary = timed("Ingest into a new database", lambda: catalogue.ingest(path, release="benchmark"))
    if summary.revision.n_triggers != n_triggers:
        raise SystemExit(f"Only {summary.revision.n_triggers} triggers were stored.")
    print(f"Ratio of CPU times: {ingest_s / reading_s:.2f}")


if __name__ == "__main__":
    main()
