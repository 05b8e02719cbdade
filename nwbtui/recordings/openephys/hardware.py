"""What the name of a source plug-in says about the rig."""

from nwbtui.core.evidence import Claim

# Plug-ins that drive one maker's hardware alone. "Rhythm FPGA" drives boards of two makers.
_MAKERS = {
    "Neuropix": "imec",
    "OneBox": "imec",
    "Acquisition Board": "Open Ephys",
    "Intan": "Intan Technologies",
}
_NOT_HARDWARE = ("File Reader", "Source Sim", "Ephys Socket")


def is_hardware(source: str) -> bool:
    return bool(source) and not source.startswith(_NOT_HARDWARE)


def hardware_claims(source: str, header: str, quote: str) -> list[Claim]:
    maker = next((maker for plugin, maker in _MAKERS.items() if source.startswith(plugin)), None)
    return [
        Claim(field=field, value=value, confidence="medium", source=f"header: {header}", quote=quote)
        for field, value in (("device_name", source), ("manufacturer", maker))
        if value
    ]
