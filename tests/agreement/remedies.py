"""Finding the commands and options that gwcatdb suggests, and trying them."""

import re
import shlex
import sqlite3
from contextlib import closing

_COMMAND = re.compile(r"`gwcatdb ([^`]+)`|^ +gwcatdb (.+)$", re.MULTILINE)
_PLACEHOLDERS = {"FILE", "NAME", "CATALOGUE"}
_LISTINGS = {"log", "models", "releases"}
_WRITING = {"curate", "score", "train"}
_MOST_REFUSALS = 3
_TAKE_AS_OF = {"diff", "history", "report"}


def suggested_commands(message):
    """Whole commands, in order. A mention such as `gwcatdb train --pipelines` points to the help, and is not one."""
    found = (shlex.split(quoted or indented) for quoted, indented in _COMMAND.findall(message))
    return [words for words in found if _is_whole(words)]


def _is_whole(words):
    if len(words) == 1:
        return words[0] in _LISTINGS
    return not words[-1].startswith("--") and _PLACEHOLDERS.isdisjoint(words)


def suggested_variants(words, message, names, defaults):
    """The command again, once for each value that the message offers for an option.

    `names` has the known names for `--release` and `--model`. `defaults` has what a user would give to an option for
    which the message offers nothing.
    """
    variants = []
    for sentence in re.split(r"(?<=[.:])\s+|\n", _COMMAND.sub("", message)):
        if guess := re.search(r"Did you mean (\S+)\?", sentence):
            variants.append([words[0], guess[1], *words[2:]])
        unspoken = ["--model"] if "name the narrower" in sentence else []
        for option in re.findall(r"--[a-z-]+", sentence) or unspoken:
            if option == "--as-of" and words[0] not in _TAKE_AS_OF:
                continue
            offered = _offered(sentence, option, names.get(option, ()))
            variants += [_with_option(words, option, value) for value in offered or defaults.get(option, ())]
    return variants


def _offered(sentence, option, names):
    """The names after the option or, as in "choose from lr and mlp with --model", before it."""
    before, _, after = sentence.partition(option)
    part = before if before.endswith("with ") or not after else after
    return [word for word in re.findall(r"[\w@-]+", part) if word.partition("@")[0] in names]


def _with_option(words, option, value):
    if option not in words:
        return [*words, option, value]
    position = words.index(option) + 1
    return [*words[:position], value, *words[position + 1 :]]


class Follower:
    """Does as gwcatdb says, and collects in `problems` the transcript of each attempt that ends in an error.

    `troubled` has the `path` of a SQLite catalogue, which is never written to; the `names` and `defaults` for
    `suggested_variants`; and `mended`, which keeps the copies that remedies have been run on.
    """

    def __init__(self, cli, troubled, new_folder):
        self.cli, self.troubled, self.new_folder = cli, troubled, new_folder
        self.problems = []

    def start(self, words):
        """Run a command and all that it suggests. Returns its result, and whether it suggested anything."""
        path = self.troubled.path
        result, transcript = self._run(words, path, ())
        message = result.err.partition("Error: ")[2] or "\n".join(re.findall(r"^Note: .*", result.err, re.MULTILINE))
        commands = suggested_commands(message)
        variants = suggested_variants(words, message, self.troubled.names, self.troubled.defaults)
        for variant in variants:
            self._retry(variant, path, transcript)
        if commands:
            self._mend(words, commands, path, transcript)
        return result, bool(commands or variants)

    def _run(self, words, path, transcript):
        result = self.cli("--db", path, *words)
        return result, (*transcript, f"$ gwcatdb {shlex.join(map(str, words))}", result.err.strip())

    def _retry(self, words, path, transcript):
        """A refusal that brings a new step, such as `score` after `train`, is progress."""
        result, after = self._run(words, path, transcript)
        if not result.status:
            return
        commands = suggested_commands(result.err.partition("Error: ")[2])
        is_progress = any(each[0] in _WRITING and f"$ gwcatdb {shlex.join(each)}" not in after for each in commands)
        if is_progress and sum("Error: " in line for line in after) <= _MOST_REFUSALS:
            self._mend(words, commands, path, after)
        else:
            self.problems.append("\n".join(after))

    def _mend(self, words, commands, path, transcript):
        """Run the commands on a copy. If they store something, what was refused must then work."""
        key = path, *map(tuple, commands)
        if key not in self.troubled.mended:
            copy, attempt = self._copy(path), transcript
            for each in commands:
                result, attempt = self._run(each, copy, attempt)
                if result.status:
                    self.problems.append("\n".join(attempt))
                    return
            self.troubled.mended[key] = copy
        if any(each[0] in _WRITING for each in commands):
            ran = (f"$ gwcatdb {shlex.join(each)}" for each in commands)
            self._retry(words, self.troubled.mended[key], (*transcript, *ran))

    def _copy(self, path):
        copy = self.new_folder("mended") / path.name
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        return copy
