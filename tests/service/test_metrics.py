from prometheus_client import REGISTRY, generate_latest

from glyphfill_service.metrics import Metrics, create_process_registry


def list_family_names(registry):
    return {family.name for family in registry.collect()}


def test_metrics_are_recorded_only_in_injected_registry():
    first, second = Metrics(create_process_registry()), Metrics(create_process_registry())
    first.glyphs.inc(3)
    assert [metrics.registry.get_sample_value("glyphfill_glyphs_total") for metrics in (first, second)] == [3, 0]
    assert b"glyphfill_" not in generate_latest(REGISTRY)


def test_process_registry_has_collectors_of_default_registry():
    assert list_family_names(create_process_registry()) == list_family_names(REGISTRY)
