import re

from prometheus_client import CollectorRegistry

from glyphfill_cli.commands.serve import command
from glyphfill_service.metrics import Metrics
from tests.resources import ROOT


def read_first_column(heading):
    section = (ROOT / "docs/operations.md").read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return {name for cell in re.findall(r"^\|(.*?)\|", section, re.MULTILINE) for name in re.findall("`(.*?)`", cell)}


def test_page_lists_every_serve_flag():
    assert read_first_column("Flags") == {flag for option in command.params for flag in option.opts}


def test_page_lists_every_metric():
    registry = CollectorRegistry()
    Metrics(registry)
    names = {family.name for family in registry.collect()}
    assert names
    assert names <= {f"glyphfill_{name.removesuffix('_total')}" for name in read_first_column("Metrics")}
