"""A release: the program in a virtual environment of its own, built beside the running one."""

import hashlib
import re
from pathlib import Path

from . import CHECKOUT, InstallError
from .target import Target

RELEASES = "/opt/veingate/releases"
CURRENT = "/opt/veingate/current"
PYTHON = "/usr/bin/python3"
PACKAGES = ("python3-venv", "python3-numpy", "python3-picamera2", "python3-rpi-lgpio")
# cage will not start without Xwayland, which it only recommends.
SCREEN_PACKAGES = ("cage", "xwayland", "seatd", "chromium", "fonts-dejavu-core", "libgl1-mesa-dri")
# RPi.GPIO is only looked for: importing it needs a Pi and leaves a FIFO in the working directory.
CHECK = """
import importlib.util, pathlib, sys
from appliance.errors import VeingateError
from appliance.settings.file import load_settings
import appliance.biometrics.pipeline, picamera2
importlib.util.find_spec("RPi.GPIO")
try:
    load_settings(pathlib.Path(sys.argv[1]))
except VeingateError as error:
    sys.exit(str(error))
"""
ASK_FORMAT = "from appliance.store.migrate import SCHEMA_VERSION; print(SCHEMA_VERSION)"


def package_versions(target: Target) -> dict[str, str]:
    """The installed Debian packages, read without running anything on the target."""
    versions = {}
    for entry in target.text("/var/lib/dpkg/status").split("\n\n"):
        fields = dict(re.findall(r"^(Package|Status|Version): (.*)$", entry, re.M))
        if fields.get("Status", "").endswith(" ok installed"):
            versions[fields["Package"]] = fields["Version"]
    return versions


def install_packages(target: Target, wanted: tuple[str, ...]) -> None:
    installed = package_versions(target)
    if missing := [name for name in wanted if name not in installed]:
        target.run("apt-get", "update")
        target.run("apt-get", "install", "--yes", "--no-install-recommends", *missing)


def build_release(target: Target) -> str:
    """Return the release's name. The same sources on the same system are built only once."""
    versions = package_versions(target)
    # Missing only in the dry run of a first install.
    numpy = re.sub(r"^\d+:|[-+~].*", "", versions.get("python3-numpy", "VERSION"))
    python = ".".join(versions.get("python3", "").split(".")[:2])
    sources = _sources()
    digest = hashlib.sha256(f"{python} {numpy}".encode())
    for name, path in sources.items():
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    name = digest.hexdigest()[:12]

    folder = f"{RELEASES}/{name}"
    if target.get(f"{folder}/complete") is None:
        target.remove_folder(folder)
        target.run(PYTHON, "-m", "venv", "--system-site-packages", folder)
        target.copy_in(sources, f"{folder}/source")
        # picamera2's compiled parts break under any NumPy but the system's.
        target.run(
            *(f"{folder}/bin/python", "-m", "pip", "install", "--no-cache-dir", "--prefer-binary"),
            *(f"{folder}/source[site,osdp,mqtt]", f"numpy=={numpy}"),
        )
        # Else a power cut could leave the mark on the card without the files.
        target.run("sync")
        target.put(f"{folder}/complete", "")
    return name


def check_release(target: Target, name: str, settings: str) -> None:
    """Find out, before the running door is touched, whether this release would start."""
    print(f"check that release {name} imports its libraries and accepts {settings}")
    if target.dry_run:
        return
    python = f"{RELEASES}/{name}/bin/python"
    result = target.execute((python, "-I", "-c", CHECK, settings), capture=True)
    if result.returncode:
        raise InstallError(f"the door was left as it is, because: {result.stderr.strip()}")


def format_of(target: Target, folder: str) -> str:
    """The format in which the release in this folder keeps its data."""
    return target.execute(
        (f"{folder}/bin/python", "-I", "-c", ASK_FORMAT), capture=True
    ).stdout.strip()


def remove_other_releases(target: Target, kept: str) -> None:
    for folder in sorted(target.path(RELEASES).glob("*")):
        if folder.name != kept:
            target.remove_folder(f"{RELEASES}/{folder.name}")


def _sources() -> dict[str, Path]:
    paths = [CHECKOUT / name for name in ("pyproject.toml", "README.md", "LICENSE")]
    for package in ("appliance", "hw_sim"):
        paths += sorted((CHECKOUT / package).rglob("*"))
    names = {path.relative_to(CHECKOUT): path for path in paths if path.is_file()}
    return {str(name): path for name, path in names.items() if "__pycache__" not in name.parts}
