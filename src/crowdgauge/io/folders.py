"""Saving results: whole or not at all, and never over an input or a file that is somebody else's work.

Each command keeps a hidden record of the files that it wrote into a folder, with their checksums. No two
commands share a record, so runs that write side by side need no lock.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from ..errors import InputError
from .staging import Move, move_all, staging_folder
from .write import Content, PathLike, to_bytes

RECORD_FORMAT = 1


@dataclass(frozen=True)
class _Record:
    """What one run wrote. `alone` is the file's name if the user named a file and not a folder."""

    path: Path
    command: str
    alone: str
    checksums: dict[Path, str]

    def aside(self, file: Path) -> Path:
        """Where a file of this run goes when another command needs its name."""
        return file.with_name(f"{self.command}-{file.name}")


class OutputFolder:
    """Where `command` saves. Making one refuses what it can already, so make it before a long job.

    `inputs` are the files and folders that the run reads. `always` names the files that it writes, the most
    distinctive first, and `sometimes` has patterns for those that depend on the data or the options.
    """

    def __init__(
        self,
        path: PathLike,
        command: str,
        inputs: Iterable[PathLike | None] = (),
        always: Sequence[str] = (),
        sometimes: Sequence[str] = (),
        alone: str = "",
    ) -> None:
        self.path, self._command, self._alone = Path(path).expanduser(), command, alone
        self._patterns = (*always, *sometimes)
        read = ["/dev/stdin" if str(one) == "-" else os.path.expanduser(one) for one in inputs if one]
        self._inputs = [found for one in read for found in ([one] if os.path.exists(one) else glob(one))]
        nearest = next(filter(os.path.exists, (self.path, *self.path.parents)), self.path)
        if not os.path.isdir(nearest):
            raise InputError(
                f"{nearest} is a file, not a folder. Choose another place for the output.", "out"
            )
        if not os.access(nearest, os.W_OK):
            raise InputError(
                f"Cannot write to {self.path}: {nearest} is read-only. Choose another place.", "out"
            )
        # Results that have no record may be the very bytes that this run gives, which only its end can show.
        present = self._unrecorded()
        undecided = len(present) > 1 and any(self.path / name in present for name in always[:1])
        self._make_room(dict.fromkeys(self.path / name for name in always), present if undecided else set())

    def write(self, files: Mapping[str, Content]) -> list[Path]:
        """Write all of `files` or none, and remove what is left of this command's earlier run."""
        with staging_folder(self.path) as staging:
            drafts = {self.path / name: staging / str(number) for number, name in enumerate(files)}
            for draft, content in zip(drafts.values(), files.values(), strict=True):
                draft.write_bytes(to_bytes(content))
            checksums = {target: _checksum(draft) for target, draft in drafts.items()}
            unrecorded = self._unrecorded()
            if unrecorded & drafts.keys():
                # The rest of a run without a record can be neither removed nor left to look current.
                checksums = dict.fromkeys(unrecorded) | checksums
            outdated, aside = self._make_room(checksums, set())
            for target in filter(Path.exists, drafts):
                shutil.copymode(target, drafts[target])
            names = {name: checksums[self.path / name] for name in files}
            record = {"format": RECORD_FORMAT, "command": self._command, "alone": self._alone, "files": names}
            (staging / "record").write_bytes(to_bytes(record))
            # Both records stand while the files change over, so that a kill leaves none of them unaccounted for.
            pending = self.path / f".crowdgauge-{staging.name[1:]}.json"
            final = self.path / f".crowdgauge-{self._command}{self._alone and '-'}{self._alone}.json"
            records = [record.path for record in self._records() if self._is_own(record)]
            leaving = [(file, staging / f"old-{number}") for number, file in enumerate(outdated + records)]
            arriving = [(draft, target) for target, draft in drafts.items()]
            changes = [*leaving[: len(outdated)], *aside, *arriving, *leaving[len(outdated) :]]
            move_all([(staging / "record", pending), *changes, (pending, final)])
        if aside:
            kept = ", ".join(f"{old.name} as {new.name}" for old, new in aside)
            logging.getLogger("crowdgauge").warning("Kept another command's %s.", kept)
        return list(drafts)

    def _make_room(
        self, targets: Mapping[Path, object], undecided: set[Path]
    ) -> tuple[list[Path], list[Move]]:
        """The files to remove and to rename before `targets`, each with its checksum if known, are written."""
        records = sorted(self._records(), key=self._is_own, reverse=True)
        own = [(record, file) for record in records if self._is_own(record) for file in record.checksums]
        earlier = {file for _, file in own}
        renamed = {record.aside(file): record.checksums[file] for record, file in own}
        outdated, aside, in_the_way = [], [], []
        for file in filter(os.path.lexists, sorted({*targets, *earlier, *renamed})):
            if file in targets and file.is_dir():
                raise InputError(
                    f"{file} is a folder, not a file. Choose another place for the output.", "out"
                )
            found = _checksum(file)
            writer = next((record for record in records if record.checksums.get(file) == found), None)
            if writer and not self._is_own(writer):
                if file in targets and os.path.lexists(writer.aside(file)):
                    in_the_way.append(writer.aside(file))
                elif file in targets:
                    aside.append((file, writer.aside(file)))
            elif writer or found in (targets.get(file), renamed.get(file)):
                outdated.append(file)
            elif file not in undecided and (file in targets or file in earlier):
                in_the_way.append(file)
        for file in (*targets, *outdated):
            # A file written into a folder that was read would be taken for ratings the next time.
            if any(_same(read, file) or _same(read, file.parent) for read in self._inputs):
                raise InputError(
                    f"Writing {file} would change the input. Choose another place for it.", "out"
                )
        if in_the_way:
            names = ", ".join(str(file.relative_to(self.path)) for file in in_the_way)
            it = "them" if len(in_the_way) > 1 else "it"
            raise InputError(
                f"{self.path} already holds {names}. crowdgauge has no record of writing {it}, or somebody has "
                f"edited {it} since. Move or delete {it}, or choose another place. No file was changed.",
                "out",
            )
        return outdated, aside

    def _is_own(self, record: _Record) -> bool:
        # Saving one file of the command's folder by name is a rerun too: it outdates the others.
        same_run = record.alone == self._alone or self.path / self._alone in record.checksums
        return record.command == self._command and same_run

    def _unrecorded(self) -> set[Path]:
        """Files under this command's names that no record mentions."""
        named = {file for pattern in self._patterns for file in self.path.glob(pattern)}
        return named.difference(*(record.checksums for record in self._records())) if named else named

    def _records(self) -> list[_Record]:
        return [record for path in sorted(self.path.glob(".crowdgauge-*.json")) if (record := _read(path))]


def write_file(
    path: PathLike, content: Content, command: str, inputs: Iterable[PathLike | None] = ()
) -> Path:
    """Save one file under the name that the user chose."""
    target = Path(path).expanduser()
    if target.is_char_device() or target.is_fifo():  # Such as /dev/stdout, which a rename would destroy.
        target.write_bytes(to_bytes(content))
        return target
    return OutputFolder(target.parent, command, inputs, alone=target.name).write({target.name: content})[0]


def _read(path: Path) -> _Record | None:
    """A damaged record vouches for nothing, and no record vouches for a file outside its folder."""
    try:
        saved = json.loads(path.read_bytes())
        version = saved["format"]
        if version == RECORD_FORMAT:
            files = {path.parent / name: checksum for name, checksum in saved["files"].items()}
            inside = all(file.parent.resolve().is_relative_to(path.parent.resolve()) for file in files)
            sound = inside and saved["command"].replace("-", "").isalpha()
            return _Record(path, saved["command"], saved["alone"], files) if sound else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    raise InputError(
        f"{path} has format {version}, from a later crowdgauge. Upgrade, or choose another place.", "out"
    )


def _checksum(file: Path) -> object:
    if not (file.is_file() and os.access(file, os.R_OK)):
        return object()  # Equal to nothing that a record can hold.
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _same(first: PathLike, second: PathLike) -> bool:
    return os.path.exists(second) and os.path.samefile(first, second)
