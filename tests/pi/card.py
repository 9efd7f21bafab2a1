"""A root folder like a fresh Pi's, and a stand-in for the programs that run inside it."""

import subprocess

from appliance.settings.file import SettingsError, load_settings
from firmware_cfg.installer import release, service
from firmware_cfg.installer.target import Target

CONFIG = """\
dtparam=audio=on
camera_auto_detect=1
dtoverlay=vc4-kms-v3d

[cm5]
dtoverlay=dwc2,dr_mode=host
"""
CMDLINE = "console=serial0,115200 console=tty1 root=PARTUUID=0a1b2c3d-02 rootwait\n"
VERSIONS = {
    "bookworm": {"python3": "3.11.2-1+b1", "python3-numpy": "1:1.24.2-1+deb12u1"},
    "trixie": {"python3": "3.13.5-1", "python3-numpy": "1:2.2.4+ds-1"},
}


def make_card(root, system):
    files = {
        "boot/firmware/config.txt": CONFIG,
        "boot/firmware/cmdline.txt": CMDLINE,
        "usr/lib/os-release": f"ID=debian\nVERSION_CODENAME={system}\n",
        "var/lib/dpkg/status": _status("python3", VERSIONS[system]["python3"]),
        "etc/passwd": "root:x:0:0::/root:/bin/bash\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def snapshot(root):
    """Every file and link, less the sources copied into a release."""
    return {
        str(path.relative_to(root)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in root.rglob("*")
        if (path.is_symlink() or path.is_file()) and "source" not in path.parts
    }


class BootedCard(Target):
    """Changes files for real, and records commands instead of running them."""

    def __init__(self, root, *, running=True, fails=lambda command: False):
        super().__init__(root, dry_run=False)
        self.running = running
        self.commands = []
        self._fails = fails

    def ran(self, *words):
        return [command for command in self.commands if set(words) <= set(command)]

    def execute(self, command, *, capture):
        self.commands.append(command)
        if self._fails(command):
            return subprocess.CompletedProcess(command, 1, "", "it failed")
        if command[:2] == ("apt-get", "install"):
            self._install(word for word in command[2:] if not word.startswith("-"))
        if "-c" in command and command[-1] != release.ASK_FORMAT:
            try:
                load_settings(self.path(command[-1]))
            except SettingsError as error:
                return subprocess.CompletedProcess(command, 1, "", str(error))
        if command[-1] == release.ASK_FORMAT:
            return subprocess.CompletedProcess(command, 0, "1\n", "")
        answers = {service.ASK_STATUS: "Serving\n", service.ASK_SECRET: "the secret\n"}
        return subprocess.CompletedProcess(command, 0, answers.get(command, ""), "")

    def _install(self, packages):
        system = self.text("/usr/lib/os-release").split("=")[-1].strip()
        with self.path("/var/lib/dpkg/status").open("a") as status:
            status.writelines(_status(name, VERSIONS[system].get(name, "1")) for name in packages)


def _status(package, version):
    return f"Package: {package}\nStatus: install ok installed\nVersion: {version}\n\n"
