"""The same two triggers, saved in many ways."""

import pytest

HEADER = "gps_time,pipeline,far_hz,snr"
FIRST = "1240215503.017,gstlal,4e-34,12.9"
SECOND = "1267957899.7,cwb,1.5e-06,8.125"
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"
SPACED = CLEAN.replace(",", " ")
VALUES = [[1240215503.017, "gstlal", 4e-34, 12.9], [1267957899.7, "cwb", 1.5e-6, 8.125]]

SAVED = {
    "semicolons and decimal commas": (CLEAN.replace(",", ";").replace(".", ","), [2, 3]),
    "quoted decimal commas": (
        f'{HEADER}\n"1240215503,017",gstlal,4e-34,"12,9"\n"1267957899,7",cwb,"1,5e-06","8,125"',
        [2, 3],
    ),
    "decimal commas in one column": (
        CLEAN.replace(",", ";").replace("12.", "12,").replace("8.", "8,"),
        [2, 3],
    ),
    "thousands": (CLEAN.replace("1240215503.017", '"1,240,215,503.017"'), [2, 3]),
    "tabs and spaced names": (CLEAN.replace(",", "\t").replace("gps_", "GPS "), [2, 3]),
    "padding and spaced names": (CLEAN.replace(",", " , ").replace("gps_", "GPS "), [2, 3]),
    "padded quotes": (CLEAN.replace("gstlal", ' "gstlal" '), [2, 3]),
    "mark and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
    "aligned": (
        "GPS time        Pipeline  FAR (Hz)  SNR\n--------  ---\n"
        "1240215503.017  gstlal    4e-34     12.9\n1267957899.7    cwb       1.5e-06   8.125\n",
        [3, 4],
    ),
    "numpy": ("# time and SNR of each pipeline\n# " + SPACED, [3, 4]),
    "commas above spaces": (f"# {HEADER}\n".replace(",", ", ") + SPACED.partition("\n")[2], [2, 3]),
    "R": (f'{HEADER}\n"1" {FIRST}\n"2" {SECOND}'.replace(",", " "), [2, 3]),
    "markdown": (f"|{HEADER}|\n|:--|--|--|--|\n|{FIRST}|\n|{SECOND}|".replace(",", "|"), [3, 4]),
    "title": (f"Pipeline SNR by time,,,\nExported,2024-01-02,,\n\n{CLEAN}", [5, 6]),
    "comment above": (f"# gps_time, pipeline, far_hz, snr, p_astro\n{CLEAN}", [3, 4]),
    "empty rows": (f"{HEADER}\n\n{FIRST}\n,,,\n  \n# it's \"odd\n{SECOND}\n\n", [3, 7]),
    "only separators": (f"{HEADER}\n{FIRST}\n,,,\n{SECOND}\n", [2, 4]),
    "joined": (f"{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n", [2, 4]),
    "joined from numpy": (f"# {HEADER}\n{FIRST}\n# {HEADER}\n{SECOND}\n", [2, 4]),
    "empty columns": (CLEAN.replace("\n", ",,\n"), [2, 3]),
    "rows end in a separator": (f"{HEADER}\n{FIRST},\n{SECOND},\n", [2, 3]),
    "index": (f",{HEADER}\n0,{FIRST}\n1,{SECOND}\n", [2, 3]),
    "Unicode minus": (CLEAN.replace("-", "\u2212"), [2, 3]),
}


@pytest.mark.parametrize(("content", "rows"), SAVED.values(), ids=SAVED)
def test_each_way_gives_the_same_triggers(triggers, content, rows, caplog):
    frame = triggers(content)
    assert frame[HEADER.split(",")].to_numpy().tolist() == VALUES
    assert frame["row"].tolist() == rows
    assert not caplog.records


def test_a_cell_may_span_lines(triggers):
    frame = triggers(f'{HEADER},dq_status\n{FIRST},"glitch,\nremoved"\n{SECOND},ok\n')
    assert frame[["row", "dq_status"]].to_numpy().tolist() == [[2, "glitch, removed"], [4, "ok"]]
    assert triggers(f'name,{HEADER}\n"1 2 3 4 5\n6",{FIRST}\n')["name"].tolist() == ["1 2 3 4 5 6"]


def test_a_row_that_is_commented_out_is_named(triggers, caplog):
    assert triggers(f"{HEADER}\n#{FIRST}\n{SECOND}\n")["row"].tolist() == [3]
    assert caplog.messages == ["t.csv: rows that are commented out were not read: 2."]


def test_a_spreadsheet_null_starts_no_comment(triggers):
    assert triggers(f"name,{HEADER}\n#N/A,{FIRST}\n")["snr"].tolist() == [12.9]


@pytest.mark.parametrize("header", ["UTC time", "# utc"])
def test_one_column_joined_from_two_files(injections, header):
    frame = injections(f"{header}\n2019-04-25 08:18:05\n{header}\n2019-04-25 08:18:06\n")
    assert frame["gps_time"].tolist() == [1240215503, 1240215504]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER},p_astro\n{FIRST},1\n{SECOND}\n", "row 3: it has 4 cells, but the header has 5"),
        (f"{HEADER}\n{FIRST}\n{SECOND.replace('8.', '8,')}\n", "row 3: it has 5 cells"),
        (f"{HEADER},mchirp\n{FIRST},\n{SECOND.replace('8.', '8,')},\n", "row 3: it has 6 cells"),
        (f'{HEADER},a,b\n{FIRST},"x,y"\n', "row 2: it has 5 cells"),
        (f'{HEADER},note\n{FIRST},"open\n{SECOND},x\n', "row 2: a quotation mark is not closed"),
        (f'{HEADER},note\n{FIRST},"\n{SECOND},"\n', "row 2: a quotation mark is not closed"),
        (f"{FIRST}\n{HEADER}\n{SECOND}\n", "row 1: there are values above the header"),
        (f"{CLEAN}gps_time,pipeline,snr,far_hz\n{FIRST}\n", "row 4: "),
        (f"# {CLEAN}# gps_time,pipeline,snr,far_hz\n{FIRST}\n", "row 4: "),
        (f"{CLEAN}{HEADER},p_astro\n{FIRST},1\n", "row 4: it has 5 cells"),
    ],
)
def test_a_doubtful_layout_is_refused(refusal, content, message):
    assert f"t.csv, {message}" in refusal(content)
