"""A worker that ends with the Dask worker that started it: `... DASK_PID STATE_FOLDER SESSION_ID`."""

import contextlib
import os
import sys
import threading
import time
from typing import get_args

import psutil

from nwbtui.core.chat import AgentName
from nwbtui.sessions import worker


def end_with(pid: int) -> None:
    """Dask gives a dead worker's task to another, which waits for this process's lock and then carries on."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(worker.HEARTBEAT_SECONDS)
    os._exit(1)


def main(pid: str, folder: str, session_id: str) -> None:
    # The submitter's settings hold, and no model is called, whatever this machine has set.
    os.environ["NWBTUI_HOME"] = folder
    os.environ.update({f"{agent.upper()}_AGENT_LLM_PROVIDER": "none" for agent in get_args(AgentName)})
    threading.Thread(target=end_with, args=(int(pid),), daemon=True).start()
    worker.main(folder, session_id)


if __name__ == "__main__":
    main(*sys.argv[1:])
