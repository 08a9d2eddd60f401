"""Checks that the default install needs no compiler on any desktop, with any Python that it supports.

uv resolves the dependencies for all systems at once. Like pip, it takes a package's newest release even if that has no
wheel for some system, so each release that it took is then looked at.
"""

import subprocess
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename
from uv import find_uv_bin

PYTHONS = [(3, minor) for minor in range(11, 16)]
# It is published only as source, which is plain Python.
NEEDS_NO_COMPILER = {"quotequail"}


@dataclass(frozen=True)
class System:
    name: str
    sys_platform: str
    machine: str
    release: str
    wheel_platforms: list[str]
    newest_with_models: tuple[int, int] = (3, 14)


def linux(machine: str) -> System:
    kinds = [*(f"manylinux_2_{glibc}" for glibc in range(5, 29)), "manylinux2014", "manylinux2010", "manylinux1"]
    return System(f"Linux on {machine}", "linux", machine, "6.8.0-generic", [f"{kind}_{machine}" for kind in kinds])


def mac(version: int, machine: str, newest_with_models: tuple[int, int]) -> System:
    platforms = list(tags.mac_platforms((version, 0), machine))
    return System(
        f"macOS {version} on {machine}", "darwin", machine, f"{version + 9}.6.0", platforms, newest_with_models
    )


SYSTEMS = [
    System("Windows", "win32", "AMD64", "11", ["win_amd64"]),
    mac(13, "x86_64", (3, 13)),
    mac(15, "x86_64", (3, 13)),
    mac(13, "arm64", (3, 13)),
    mac(14, "arm64", (3, 14)),
    linux("x86_64"),
    linux("aarch64"),
]


def resolved() -> list[dict[str, Any]]:
    project = Path(__file__).parents[1] / "pyproject.toml"
    flags = ["--quiet", "--universal", "--format", "pylock.toml", "--python", sys.executable]
    flags += ["--python-version", "{}.{}".format(*PYTHONS[0])]
    lock = subprocess.check_output([find_uv_bin(), "pip", "compile", project, *flags], encoding="utf-8")
    return list(tomllib.loads(lock)["packages"])


def problems(packages: list[dict[str, Any]], system: System, python: tuple[int, int]) -> Iterator[str]:
    version, abi = "{}.{}".format(*python), "cp{}{}".format(*python)
    environment = {
        "os_name": "nt" if system.sys_platform == "win32" else "posix",
        "sys_platform": system.sys_platform,
        "platform_system": {"win32": "Windows", "darwin": "Darwin", "linux": "Linux"}[system.sys_platform],
        "platform_machine": system.machine,
        "platform_release": system.release,
        "python_version": version,
        "python_full_version": f"{version}.0",
    }
    usable = {
        *tags.cpython_tags(python, [abi], system.wheel_platforms),
        *tags.compatible_tags(python, abi, system.wheel_platforms),
    }
    installed = [one for one in packages if "marker" not in one or Marker(one["marker"]).evaluate(environment)]
    for package in installed:
        files = [wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", [])]
        if package["name"] not in NEEDS_NO_COMPILER and not any(parse_wheel_filename(one)[3] & usable for one in files):
            yield f"{system.name}, Python {version}: {package['name']} {package['version']} has no wheel."
    if python <= system.newest_with_models and not any(one["name"] == "onnxruntime" for one in installed):
        yield f"{system.name}, Python {version}: onnxruntime is left out, though it has a wheel."


if __name__ == "__main__":
    packages = resolved()
    if found := [problem for system in SYSTEMS for python in PYTHONS for problem in problems(packages, system, python)]:
        sys.exit("\n".join([*found, "Change the markers in pyproject.toml."]))
    print(f"The install needs no compiler on {len(SYSTEMS)} systems, with each of {len(PYTHONS)} Pythons.")
