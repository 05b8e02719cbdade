"""Commands for the user to paste."""

import shlex
import subprocess
import sys


def command_line(*words: object) -> str:
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)
