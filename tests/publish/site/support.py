import html
import re

from tests.agreement.pages import page_table


def text(path):
    """The words of a page."""
    return " ".join(
        html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", "", path.read_text(), flags=re.DOTALL)).split()
    )


def training_steps(path):
    """The candidates, signals and noise of each step on a model's page."""
    return {
        row["Step"]: tuple(row[name] and int(row[name].replace(",", "")) for name in ("Candidates", "Signals", "Noise"))
        for row in page_table(path, "What it learnt from")
    }
