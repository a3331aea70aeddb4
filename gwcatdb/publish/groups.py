"""Which of a report's revisions share their tables."""

from collections.abc import Sequence

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.publish.options import ReportOptions


def choose_groups(revisions: Sequence[Revision], options: ReportOptions) -> dict[str, list[Revision]]:
    """The groups of revisions that share their tables, by name, in the order of the report.

    Unless the report is split or grouped, there is one group, with an empty name.
    """
    if not (options.split or options.groups):
        return {"": list(revisions)}
    releases = [each.release for each in revisions]
    own = {each: each.release + (f"-r{each.number}" if releases.count(each.release) > 1 else "") for each in revisions}
    asked = [(name, _members(revisions, references)) for name, references in options.groups]
    grouped = [each for _, members in asked for each in members]
    if twice := [each for each in revisions if grouped.count(each) > 1]:
        raise InputError(f"--group puts {listed(twice)} into two groups. Keep each release to one.")
    groups = [(name or "-".join(own[each] for each in members), members) for name, members in asked]
    groups += [(own[each], [each]) for each in revisions if each not in grouped]
    names = [name for name, _ in groups]
    if shared := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"--group would give two sets of tables the name {listed(shared)}. Give another name.")
    return dict(sorted(groups, key=lambda group: revisions.index(group[1][0])))


def _members(revisions: Sequence[Revision], references: Sequence[str]) -> list[Revision]:
    known = {name for each in revisions for name in (each.release, str(each))}
    if (unknown := [each for each in references if each not in known]) or not references:
        raise InputError(
            f"--group names {listed(unknown) or 'no release'}, but the report has {listed(revisions)}. "
            "Write a group as NAME=A,B, with releases that are reported."
        )
    return [each for each in revisions if each.release in references or str(each) in references]
