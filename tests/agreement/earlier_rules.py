"""Training versions as gwcatdb did before lists went by every search."""

from contextlib import contextmanager
from unittest.mock import patch

from gwcatdb.domain.settings import LIST_RULE, todays_rules


@contextmanager
def without_list_rule():
    def earlier(kind, recipe):
        return tuple(rule for rule in todays_rules(kind, recipe) if rule != LIST_RULE)

    with patch("gwcatdb.models.recipes.todays_rules", earlier), patch("gwcatdb.models.interface.todays_rules", earlier):
        yield
