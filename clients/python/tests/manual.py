"""Runs the manual's Python as it is written."""

import ast
import asyncio
import inspect
import re

from conftest import CHECKOUT

PAGES = [CHECKOUT / "docs/guides/python-typescript.md", CHECKOUT / "clients" / "python" / "README.md"]
BLOCKS = [block for page in PAGES for block in re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text())]


def block_with(text):
    (block,) = (block for block in BLOCKS if text in block)
    return block


def run(code, names):
    compiled = compile(code, "manual", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    outcome = eval(compiled, names)
    if inspect.iscoroutine(outcome):
        asyncio.run(outcome)


def run_around_an_approval(text, inbox, **names):
    """Runs a block that pauses and resumes, and returns its result."""
    start, resume = block_with(text).split("# Later")
    run(start, names)
    assert inbox.act("approve")["caller_conversation"] == "chat-7"
    run("#" + resume, names)
    return names["result"]
