import subprocess
import sys

import pytest

from nwbtui.core.errors import NwbtuiError
from nwbtui.core.settings import load_settings, save_settings
from nwbtui.llm.settings import choose_model, model_for
from tests.llm.provider import KEY

URL = "http://127.0.0.1:9/v1"


def test_a_stray_key_chooses_nothing_but_serves_once_chosen(monkeypatch, home):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert model_for("conversation") is None
    choose_model("anthropic", None, None)
    model = model_for("conversation")
    assert (model.label, model.key) == ("anthropic claude-haiku-5-5", KEY)
    assert "api.anthropic.com" in model.disclosure
    assert KEY not in repr(model) + (home / "settings.toml").read_text()


def test_each_agent_can_differ(monkeypatch, home, tmp_path):
    choose_model("openai", "shared", URL)
    (home / ".env").write_text("EVALUATION_AGENT_LLM_PROVIDER=anthropic\nCONVERSATION_AGENT_MODEL=saved\n")
    (tmp_path / ".env").write_text("CONVERSION_AGENT_MODEL=planted\n")
    monkeypatch.chdir(tmp_path)
    assert [model_for(agent).name for agent in ("conversation", "conversion")] == ["saved", "shared"]
    assert (model_for("evaluation").name, model_for("evaluation").host) == (
        "claude-haiku-5-5",
        "api.anthropic.com",
    )
    monkeypatch.setenv("CONVERSATION_AGENT_MODEL", "exported")
    monkeypatch.setenv("CONVERSION_AGENT_LLM_PROVIDER", "none")
    assert (model_for("conversation").name, model_for("conversion")) == ("exported", None)
    monkeypatch.setenv("CONVERSATION_AGENT_TOP_P", "lots")
    with pytest.raises(NwbtuiError, match="CONVERSATION_AGENT_TOP_P"):
        model_for("conversation")


def test_saving_keeps_comments_and_refuses_what_cannot_be_used(home):
    path = home / "settings.toml"
    path.write_text('# Rig two\ntheme = "light" # easier to read\n')
    choose_model("openai", "tiny", URL)
    save_settings({"timezone": "Europe/Berlin"})
    saved = path.read_text()
    assert "# Rig two" in saved and "# easier to read" in saved
    assert (load_settings().timezone, model_for("conversion").api) == ("Europe/Berlin", "chat")
    for provider, url in (
        ("oracle", None),
        ("openai", "localhost"),
        ("openai", f"http://me:{KEY}@127.0.0.1"),
    ):
        with pytest.raises(NwbtuiError) as refusal:
            choose_model(provider, None, url)
        assert KEY not in str(refusal.value)
    assert path.read_text() == saved
    choose_model("openai", None, None)
    assert (model_for("conversion").api, model_for("conversion").lacks_key) == ("responses", True)


def test_the_sdks_wait_for_a_call():
    code = (
        "import sys, nwbtui.sessions.sessions; sys.exit(bool({'anthropic', 'openai'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
