"""The keys of the look screen, under ids."""

from textual.binding import Binding, BindingType

TABS = ("traces", "noise", "probe", "contents", "clocks", "spikes")
# These show the NWB file as a whole, and not one signal.
WHOLE_FILE = ("contents", "clocks", "spikes")


def _key(name: str, keys: str, action: str, label: str, show: bool = False) -> Binding:
    return Binding(keys, action, label, show=show, id=f"look.{name}")


def _pair(title: str, action: str, *keys: tuple[str, str, str]) -> list[Binding]:
    """Two opposite keys, which share one entry of the footer."""
    group = Binding.Group(title, compact=True)
    return [
        Binding(key, f"{action}({step})", label, id=f"look.{name}", group=group)
        for step, (name, key, label) in zip((-1, 1), keys, strict=True)
    ]


SCREEN: list[BindingType] = [
    *(_key(name, str(at + 1), f"open('{name}')", name.title()) for at, name in enumerate(TABS)),
    _key("next_tab", "tab", "step(1)", "Next tab"),
    _key("previous_tab", "shift+tab", "step(-1)", "Previous tab"),
    _key("next_signal", "s", "signal(1)", "Signal", show=True),
    _key("previous_signal", "S", "signal(-1)", "Previous signal"),
    _key("side", "o", "side", "Source/NWB", show=True),
    _key("close", "escape,q", "dismiss", "Close", show=True),
]
CHANNELS: list[BindingType] = [
    *_pair("Channel", "channel", ("up", "up,k", "Previous channel"), ("down", "down,j", "Next channel")),
    _key("page_up", "pageup", "page(-1)", "Previous page of channels"),
    _key("page_down", "pagedown", "page(1)", "Next page of channels"),
]
TRACES: list[BindingType] = [
    *CHANNELS,
    *_pair("Scroll", "scroll_time", ("earlier", "left,h", "Earlier"), ("later", "right,l", "Later")),
    *_pair("Zoom", "zoom", ("zoom_out", "minus", "Zoom out"), ("zoom_in", "plus,equals_sign", "Zoom in")),
    *_pair(
        "Gain",
        "gain",
        ("gain_down", "left_square_bracket,comma", "Less gain"),
        ("gain_up", "right_square_bracket,full_stop", "More gain"),
    ),
    _key("start", "home", "jump(0)", "Start"),
    _key("end", "end", "jump(1)", "End"),
    _key("whole", "w", "whole", "Whole signal"),
    _key("fit", "a", "fit", "Fit the gain"),
]
FLAGS: list[BindingType] = [
    *CHANNELS,
    _key("trace", "enter", "screen.open('traces')", "Trace", show=True),
    _key("flagged", "n", "flagged", "Next flagged", show=True),
]
CONTENTS: list[BindingType] = [
    _key("contents_open", "enter", "select_cursor", "Open", show=True),
    *_pair("Fold", "unfold", ("contents_fold", "left,h", "Fold"), ("contents_unfold", "right,l", "Unfold")),
    _key("contents_up", "k", "cursor_up", "Up"),
    _key("contents_down", "j", "cursor_down", "Down"),
]
CLOCKS: list[BindingType] = [
    *_pair(
        "Source", "source", ("clocks_up", "up,k", "Previous source"), ("clocks_down", "down,j", "Next source")
    )
]
SPIKES: list[BindingType] = [
    *_pair("Unit", "unit", ("unit_up", "up,k", "Previous unit"), ("unit_down", "down,j", "Next unit")),
    _key("units_up", "pageup", "unit(-20)", "Twenty units back"),
    _key("units_down", "pagedown", "unit(20)", "Twenty units on"),
    *_pair(
        "Event", "event", ("event_back", "left,h", "Previous event"), ("event_on", "right,l", "Next event")
    ),
    *_pair(
        "Zoom",
        "zoom",
        ("wider", "minus", "Wider window"),
        ("narrower", "plus,equals_sign", "Narrower window"),
    ),
]
DETAIL: list[BindingType] = [
    *_pair("Scroll details", "detail", ("detail_up", "K", "Details up"), ("detail_down", "J", "Details down"))
]
