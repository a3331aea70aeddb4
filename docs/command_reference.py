"""Write commands.md from the commands' own help: `python docs/command_reference.py`."""

from pathlib import Path

import typer

from gwcatdb.cli.main import app

PAGE = Path(__file__).with_name("commands.md")
_OPENING = """# Commands

This page is generated from `--help` by `python docs/command_reference.py`. Results go to standard output, and notes and
progress to standard error. A mistake gives a message and a non-zero exit status.
"""


def sections(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def page():
    return _OPENING + "".join(sections(typer.main.get_command(app), "gwcatdb"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
