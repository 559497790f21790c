import os

import pytest

from evenhand.models import retries


@pytest.fixture(autouse=True)
def no_accounts_and_short_waits(monkeypatch):
    """No test may pick up a developer's key, address or proxy."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "AZURE_", "GEMINI_", "OPENROUTER_")) or "PROXY" in name.upper():
            monkeypatch.delenv(name)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.002)
