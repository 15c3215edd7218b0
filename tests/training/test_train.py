from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from glyphfill.charsets import get_gb18030_2000
from glyphfill.client.glyphs import Status
from glyphfill.client.local import LocalGlyphs
from glyphfill.errors import InputError
from glyphfill.raster.canvas import EM_SQUARE, compute_ink_boxes, to_ink
from glyphfill.samples.sample_set import MIN_SAMPLES, SampleSet
from glyphfill.sources.library import bundled
from glyphfill.sources.registry import REGISTERED_SOURCES
from glyphfill.styles.repository import Repository
from glyphfill_training.data.dataset import create_dataset, split_pairs
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.data.splits import SAMPLE_CHARACTERS
from glyphfill_training.data.style_statistics import measure_style_statistics
from glyphfill_training.recipe import Recipe
from glyphfill_training.train import TRAINERS, train_network, train_style
from glyphfill_training.validation import compute_overlap, diagnose_validation_failure
from tests.resources import require_system_font
from tests.training.sample_fixtures import DEMO_FONT, KAI_FONT, render_samples


def create_narrow_slanted_samples(sample_count=24):
    """Return samples of the source `hei` at 80% of its width, with a slant of 0.15."""
    characters = SAMPLE_CHARACTERS[:sample_count]
    shear_matrix = np.array([[0.8, -0.15, 63.5 * 0.35], [0, 1, 0]])
    glyphs = [
        cv2.warpAffine(bundled("hei").draw(character).coverage, shear_matrix, (128, 128)) for character in characters
    ]
    return SampleSet(characters, np.stack(glyphs), replace(EM_SQUARE, advance=800))


@pytest.fixture(scope="module")
def slanted_style(tmp_path_factory):
    repository_root = tmp_path_factory.mktemp("styles")
    return train_style(create_narrow_slanted_samples(), Recipe(steps=30)).publish_style(
        Repository(repository_root), "slanted"
    ), repository_root


def test_narrow_slanted_sans_selects_sans_source_and_measures_proportions():
    samples = create_narrow_slanted_samples()
    sources = SourceChain.from_samples(samples)
    statistics = measure_style_statistics(sources.create_pairs(samples, 0), is_handwritten=False)
    assert next(iter(sources.by_name)) == "hei"
    assert statistics.proportions.model_dump() == pytest.approx({"width": 0.8, "height": 1, "slant": 0.15}, abs=0.03)
    assert (statistics.has_horizontal_bars, statistics.has_vertical_stems) == (True, False)


def test_nearest_source_is_first_and_others_supply_missing_characters():
    sources = SourceChain.from_samples(render_samples(require_system_font(KAI_FONT)))
    assert next(iter(sources.by_name)) == "kai"
    missing_characters = [
        character for character in get_gb18030_2000() if not bundled("kai").rasterizer.get_extent(character)
    ]
    assert missing_characters == ["䞅"]
    assert sources.render_glyph("䞅").any()


def test_latin_glyphs_keep_baseline_and_proportional_advances(slanted_style):
    style, repository_root = slanted_style
    assert diagnose_validation_failure(style.manifest.validation) is None
    with LocalGlyphs(repository_root) as generator:
        glyphs = {glyph.character: glyph for glyph in generator.stream("slanted", "Hxiwp1あ。永")}
    assert {glyph.status for glyph in glyphs.values()} == {Status.OK}
    bottoms, advances = {}, {}
    for character, glyph in glyphs.items():
        bottoms[character] = (
            glyph.placement.top - compute_ink_boxes(glyph.coverage[None])[0, 3] * glyph.placement.units_per_pixel
        )
        advances[character] = glyph.placement.advance
    assert [bottoms[character] for character in "Hxiw1"] == pytest.approx([0] * 5, abs=20)
    assert bottoms["p"] < -150
    assert advances["i"] < advances["x"] < advances["w"] < advances["永"] == advances["あ"] == advances["。"] == 800


def test_validation_scores_are_those_of_the_served_graph_on_the_held_out_samples(slanted_style):
    style, repository_root = slanted_style
    samples = create_narrow_slanted_samples()
    _, held_out_pairs = split_pairs(SourceChain.from_samples(samples).create_pairs(samples, 0), "")
    with LocalGlyphs(repository_root) as generator:
        generated = np.stack([glyph.coverage for glyph in generator.stream("slanted", held_out_pairs.characters)])
    assert style.manifest.validation["overlap"] == round(
        compute_overlap(to_ink(generated), to_ink(held_out_pairs.samples)), 3
    )


@pytest.mark.parametrize(("redrawn_count", "held_out_count"), [(0, 2), (22, 2), (23, 1), (24, 0)])
def test_redrawn_glyphs_are_never_held_out(redrawn_count, held_out_count):
    samples = render_samples(DEMO_FONT)
    pairs, redrawn = SourceChain.from_samples(samples).create_pairs(samples, 0), samples.characters[:redrawn_count]
    training_pairs, held_out_pairs = split_pairs(pairs, redrawn)
    assert len(held_out_pairs) == held_out_count
    assert set(redrawn) <= set(training_pairs.characters)
    assert sorted(training_pairs.characters + held_out_pairs.characters) == sorted(samples.characters)


def test_mislabelled_samples_fail_at_default_steps_without_training_on_the_held_out_ones(monkeypatch):
    samples = render_samples(DEMO_FONT, 100)
    mislabelled = replace(samples, characters=samples.characters[::-1])
    trainer_class, trained_characters = TRAINERS["layout-brush"], set()
    train_step = trainer_class.train_batch

    def record_step(trainer, batch, progress):
        trained_characters.update(batch.characters)
        train_step(trainer, batch, progress)

    monkeypatch.setattr(trainer_class, "get_default_step_count", lambda _: 13)
    monkeypatch.setattr(trainer_class, "train_batch", record_step)
    with pytest.raises(InputError, match=r"own character.*--keep-failed"):
        train_style(mislabelled)
    training_pairs, _ = split_pairs(SourceChain.from_samples(mislabelled).create_pairs(mislabelled, 0), "")
    assert trained_characters == set(training_pairs.characters) < set(samples.characters)


def train_own_source_style():
    """Train on the minimum sample count. The source's fallback adds random choices for the seed to determine."""
    recipe = Recipe(steps=2, seed=1, own_source=DEMO_FONT.read_bytes())
    return train_style(create_narrow_slanted_samples(MIN_SAMPLES), recipe)


@pytest.fixture(scope="module")
def own_source_style():
    return train_own_source_style()


def test_same_seed_gives_identical_graphs(own_source_style):
    repeated_style = train_own_source_style()
    assert own_source_style.cpu_graph == repeated_style.cpu_graph
    assert own_source_style.gpu_graph == repeated_style.gpu_graph


def test_different_seeds_give_different_weights():
    samples = render_samples(DEMO_FONT)
    dataset = create_dataset(samples, SourceChain.from_samples(samples), seed=0)
    first, second = (train_network(dataset, Recipe(seed=seed), step_count=2, batch_size=2) for seed in (1, 2))
    assert not torch.equal(first.brush.head.weight, second.brush.head.weight)


def test_new_registered_source_trains_with_the_shipped_base(monkeypatch):
    """The new source is an alias of `kai`, with its embedding row, so it must give the same weights."""
    monkeypatch.setitem(REGISTERED_SOURCES, "new", REGISTERED_SOURCES["kai"])
    samples = render_samples(DEMO_FONT)
    datasets = (create_dataset(samples, SourceChain.from_samples(samples, (name,)), seed=0) for name in ("kai", "new"))
    expected, actual = (train_network(dataset, Recipe(), step_count=1, batch_size=2) for dataset in datasets)
    torch.testing.assert_close(actual.state_dict(), expected.state_dict(), rtol=0, atol=0)


def test_own_source_is_published_with_the_style_and_has_priority(tmp_path, own_source_style):
    style = own_source_style.publish_style(Repository(tmp_path), "own")
    assert style.manifest.sources[0].name == "own"
    assert not np.array_equal(style.render_source_glyph("掌").coverage, bundled("hei").draw("掌").coverage)
    assert style.render_source_glyph("\u3400")


@pytest.fixture(scope="module")
def failed_draft(narrow_vgg_path):
    return train_style(
        render_samples(DEMO_FONT), Recipe(architecture="fcn8s", steps=2, batch_size=2, base=narrow_vgg_path)
    )


def test_fcn8s_is_served_by_the_same_pipeline(tmp_path, failed_draft):
    style = failed_draft.publish_style(Repository(tmp_path), "fcn")
    with LocalGlyphs(tmp_path) as generator:
        (glyph,) = generator.stream("fcn", "永")
    assert [record.name for record in style.manifest.sources] == ["song"]
    # After two steps the network is untrained, and both checks must report it.
    assert glyph.status == Status.DAMAGED
    assert failed_draft.failure


def test_failed_draft_supersedes_another_version_only_with_keep_failed(tmp_path, failed_draft):
    repository = Repository(tmp_path)
    failed_draft.publish_style(repository, "a")
    with pytest.raises(InputError, match="--keep-failed"):
        failed_draft.publish_style(repository, "a")
    assert repository.list_versions("a") == [1]
    accepted_draft = replace(failed_draft, recipe=replace(failed_draft.recipe, keep_failed=True))
    assert accepted_draft.publish_style(repository, "a").version == 2


def test_unsupported_characters_and_invalid_base_raise_input_error(narrow_vgg_path):
    samples = render_samples(DEMO_FONT)
    unsupported_samples = replace(samples, characters="".join(map(chr, range(0x2A000, 0x2A018))))
    with pytest.raises(InputError, match="only 0 of the sample characters"):
        train_style(unsupported_samples)
    for base, cause in ((narrow_vgg_path, "not a base"), (DEMO_FONT, "not a safetensors file")):
        with pytest.raises(InputError, match=cause):
            train_style(samples, Recipe(base=base))
