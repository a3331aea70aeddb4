"""Running the manual's examples."""

import json
import re
import shlex
from pathlib import Path

from tests.sky import MARGINAL, gps_time
from tests.support import ROOT

#: The simulated data that stand in for what the examples name.
_STAND_INS = {
    "GWTC-3.0": "winter",
    "O3b-rerun": "rerun",
    "GW200311_103121": MARGINAL,
    "1267957899.7": str(gps_time(MARGINAL)),
}


def on_simulated_sky(text):
    for real, simulated in _STAND_INS.items():
        text = text.replace(real, simulated)
    return text


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def text_of(address):
    """A whole page or, for `PAGE#ANCHOR`, one of its main sections."""
    page, _, anchor = address.partition("#")
    text = (ROOT / page).read_text()
    sections = {anchor_of(each.partition("\n")[0]): each for each in text.split("\n## ")[1:]}
    return sections[anchor] if anchor else text


def run_examples(address, cli, edit=str):
    """Save each `csv` block under the name last mentioned before it, and run the `sh` and `python` blocks."""
    text = edit(text_of(address))
    for block in re.finditer(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        language, code = block.groups()
        if language == "csv":
            Path(re.findall(r"`([\w-]+\.csv)`", text[: block.start()])[-1]).write_text(code)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            for line in code.splitlines():
                result = cli(*shlex.split(line, comments=True)[1:])
                assert result.status == 0, f"{line}\n{result.err}"


def run_notebook(path):
    """Run its code cells in order, and give the names that they define. Stored outputs would go stale."""
    names = {}
    for cell in json.loads(path.read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert not cell["outputs"], f"clear the outputs of {path.name}"
            exec("".join(cell["source"]), names)
    return names
