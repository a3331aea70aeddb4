import html
import re


def text(path):
    """The words of a page."""
    return " ".join(
        html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", "", path.read_text(), flags=re.DOTALL)).split()
    )
