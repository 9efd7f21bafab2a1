"""The system being changed. Every change passes through here, so a dry run can make none."""

import difflib
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import InstallError


@dataclass(frozen=True)
class Link:
    to: str


Content = str | Link | None
"""What is at a path: a text file, a symbolic link or nothing."""


class Target:
    """The running system, or one mounted at a folder. Paths are as that system sees them."""

    def __init__(self, root: Path, *, dry_run: bool) -> None:
        self.root = root.resolve()
        self.dry_run = dry_run
        self.running = self.root == Path("/")

    def path(self, name: str) -> Path:
        path = self.root / name.lstrip("/")
        if not path.parent.resolve().is_relative_to(self.root):
            raise InstallError(f"{path} leads out of {self.root} through a link")
        return path

    def get(self, name: str) -> Content:
        path = self.path(name)
        if path.is_symlink():
            return Link(str(path.readlink()))
        # Lossless, since config.txt may hold comments in any encoding and either line end.
        return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None

    def text(self, name: str) -> str:
        content = self.get(name)
        if not isinstance(content, str):
            raise InstallError(f"{self.path(name)} is missing or is a link")
        return content

    def put(self, name: str, content: Content) -> bool:
        """Make it so, in one step that a power cut cannot split. True if that changed anything."""
        before = self.get(name)
        if content == before:
            return False
        self._describe(name, before, content)
        if self.dry_run:
            return True
        path = self.path(name)
        if content is None:
            path.unlink()
            return True
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(path.name + ".veingate-new")
        draft.unlink(missing_ok=True)
        if isinstance(content, Link):
            draft.symlink_to(content.to)
        else:
            with draft.open("wb") as file:
                file.write(content.encode(errors="surrogateescape"))
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
        return True

    def copy_in(self, files: dict[str, Path], folder: str) -> None:
        print(f"copy {len(files)} files to {folder}")
        if not self.dry_run:
            for name, source in files.items():
                copy = self.path(f"{folder}/{name}")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)

    def remove_folder(self, name: str) -> None:
        if self.path(name).exists():
            print(f"remove {name}")
            if not self.dry_run:
                shutil.rmtree(self.path(name))

    def run(self, *command: str) -> None:
        print(f"run {shlex.join(command)}", flush=True)
        if not self.dry_run and self.execute(command, capture=False).returncode:
            raise InstallError(f"this failed: {shlex.join(command)}")

    def execute(self, command: tuple[str, ...], *, capture: bool) -> subprocess.CompletedProcess:
        prefix = () if self.running else ("chroot", str(self.root))
        return subprocess.run(
            (*prefix, *command),
            cwd="/",
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
            stdin=subprocess.DEVNULL,
            capture_output=capture,
            errors="replace",
        )

    def _describe(self, name: str, before: Content, after: Content) -> None:
        if after is None:
            print(f"remove {name}")
        elif isinstance(after, Link):
            print(f"link {name} -> {after.to}")
        else:
            print(f"write {name}")
            if self.dry_run and isinstance(before, str):
                changes = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0)
                for line in list(changes)[2:]:
                    if not line.startswith("@@"):
                        print("   ", line.encode(errors="replace").decode())
