"""Task logs, written as their programs write them. Each has the same two trials."""

import json

import numpy as np
from scipy.io import savemat

NEVER = [[np.nan, np.nan]]
TRIALS = [
    (2.0, 5.0, {"wait": [[0, 1], [1.5, 2]], "cue": [[1, 1.5]], "reward": [[2, 3]]}, {"Port1In": [1.25, 2]}),
    (7.0, 8.0, {"wait": [[0, 1]], "cue": NEVER, "reward": NEVER}, {"Port1In": [0.5]}),
]
PYCONTROL_TXT = """I Experiment name  : pilot
I Task name : poke
I Subject ID : m7
I Start date : 2021/05/06 10:00:00

S {'wait': 1, 'reward': 2}

E {"Port1In": 3, "unused": 4}

D 2000 1
D 3250 3
D 4000 2
P 4000 rewards: 1
V 4500 volume 4
D 7000 1
"""
PYCONTROL_TSV = """time\ttype\tsubtype\tcontent
0.000\tinfo\tsubject_id\tm7
0.000\tinfo\tstart_time\t2021-05-06T10:00:00.000
2.000\tstate\t\twait
3.250\tevent\tinput\tPort1In
4.000\tstate\t\treward
4.000\tprint\ttask\t"rewards: 1
\twarning\t\tbuffer full
7.000\tstate\t\twait
8.000\tinfo\tend_time\t2021-05-06T10:00:08.000
"""


def bpod(folder, trials=TRIALS, compressed=True):
    raw = np.empty((1, len(trials)), object)
    raw[0] = [{"States": states, "Events": events} for _, _, states, events in trials]
    session = {
        "Info": {"SessionDate": "06-May-2021", "SessionStartTime_UTC": "10:00:00"},
        "nTrials": len(trials),
        "RawEvents": {"Trial": raw},
        "TrialStartTimestamp": [each[0] for each in trials],
        "TrialEndTimestamp": [each[1] for each in trials],
        "side": list(range(len(trials))),
    }
    savemat(path := folder / "m7_poke.mat", {"SessionData": session}, do_compression=compressed)
    return path


def pybpod_json(folder, trials=TRIALS):
    keys = ("Trial start timestamp", "Trial end timestamp", "States timestamps", "Events timestamps")
    lines = [
        {"side": n, "behavior_data": dict(zip(keys, each, strict=True))} for n, each in enumerate(trials)
    ]
    (path := folder / "_iblrig_taskData.raw.jsonable").write_text(
        "".join(json.dumps(x) + "\n" for x in lines)
    )
    return path


def pybpod_csv(folder, trials=TRIALS):
    lines = ["__UUID4__ :: 1", "TYPE;PC-TIME;BPOD-INITIAL-TIME;BPOD-FINAL-TIME;MSG;+INFO"]
    for side, (start, stop, states, events) in enumerate(trials):
        lines.append("TRIAL;pc;;;New trial;")
        lines += [f"EVENT;pc;{time};;68;{name}" for name, times in events.items() for time in times]
        lines += ["END-TRIAL;pc;;;The trial ended;", f"INFO;pc;{start};{stop};TRIAL-BPOD-TIME;{stop - start}"]
        lines += [f"STATE;pc;{a};{b};{name};{b - a}" for name, stays in states.items() for a, b in stays]
        lines.append(f"VAL;pc;;;side;{side}")
    (path := folder / "20210506-100000.csv").write_text("\n".join([*lines, "TRIAL;pc;;;New trial;", ""]))
    return path


def medpc_text(subject="R1", **arrays):
    lines = ["Start Date: 05/06/21", f"Subject: {subject}", "Box: 1", "Start Time:  9:00:00", "MSN: poke"]
    for name, values in arrays.items():
        lines.append(f"{name}:")
        lines += [
            f"{at:6}:" + "".join(f" {value:12.3f}" for value in values[at : at + 5])
            for at in range(0, len(values), 5)
        ]
    return "\r\n".join([*lines, "", ""])
