"""The command that adds packages to the environment that nwbtui runs in, which is seldom the active one."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec


def command_to_install(*packages: str) -> str:
    if find_spec("pip"):
        words = [sys.executable, "-m", "pip", "install"]
    else:  # uv makes environments without pip
        words = ["uv", "pip", "install", "--python", sys.executable]
    installer = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return " ".join([installer, *(f'"{package}"' for package in packages)])
