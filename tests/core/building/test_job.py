import shutil
from dataclasses import replace

import pytest
from fontTools.ttLib import TTFont

from glyphfill.building import Progress, plan_job
from glyphfill.charsets import get_gb2312_level_1
from glyphfill.client.glyphs import Status
from glyphfill.errors import GlyphfillError, InputError
from glyphfill.samples import create_glyph_set_from_images, open_input
from glyphfill.sources.library import bundled
from glyphfill_service.local import LocalGlyphs
from tests.resources import ROOT
from tests.service.toy_styles import publish_toy_style

SAMPLE_FONT = ROOT / "demo/sample.ttf"
CHARSET = get_gb2312_level_1()[:100]


class JobInterruptedError(Exception):
    pass


class RecordingProgress(Progress):
    def __init__(self, interrupt_after_count=None):
        self.interrupt_after_count, self.processed_count = interrupt_after_count, 0

    def started(self, total, resumed):
        self.total, self.resumed = total, resumed

    def advanced(self, count):
        self.processed_count += count
        if self.interrupt_after_count and self.processed_count >= self.interrupt_after_count:
            raise JobInterruptedError


class TransformingGlyphSource:
    """A `GlyphSource` that applies `transform` to each glyph."""

    def __init__(self, glyph_source, transform):
        self.describe = glyph_source.describe
        self.stream = lambda *arguments, **options: map(transform, glyph_source.stream(*arguments, **options))


@pytest.fixture
def create_job(tmp_path):
    def plan_sample_job(text=CHARSET, name="out.ttf", **options):
        (tmp_path / "list.txt").write_text(text, "utf-8")
        return plan_job(tmp_path / "fonts" / name, tmp_path / "list.txt", open_input(SAMPLE_FONT), **options)

    return plan_sample_job


def read_outlines(path):
    font = TTFont(path)
    return {
        chr(code_point): list(font["glyf"][name].getCoordinates(font["glyf"])[0])
        for code_point, name in font.getBestCmap().items()
    }


def interrupt_job(job, glyph_source):
    with pytest.raises(JobInterruptedError):
        job.run(glyph_source, "plain", progress=RecordingProgress(interrupt_after_count=1))


def test_job_adds_missing_glyphs_and_preserves_existing_ones(create_job, glyph_source, tmp_path):
    original_outlines = read_outlines(SAMPLE_FONT)
    report = create_job("永和" + max(original_outlines)).run(glyph_source, "plain")
    written_outlines = read_outlines(report.font.path)
    assert set(written_outlines) == {*original_outlines, "永", "和"}
    assert all(written_outlines[character] == points for character, points in original_outlines.items())
    assert sorted(path.name for path in (tmp_path / "fonts").iterdir()) == ["out.proof.html", "out.ttf"]
    assert not list((tmp_path / "cache").rglob("*.sqlite"))


def test_unsupported_damaged_and_blank_glyphs_are_omitted_and_reported(create_job, glyph_source):
    def corrupt_glyph(glyph):
        if glyph.character == "和":
            return replace(glyph, status=Status.DAMAGED)
        return replace(glyph, coverage=glyph.coverage * 0) if glyph.character == "九" else glyph

    report = create_job("永和九😀").run(TransformingGlyphSource(glyph_source, corrupt_glyph), "plain")
    assert (report.font.generated, report.review.damaged, report.review.unsupported) == ("永", "和九", "😀")
    assert not set("和九😀") & set(read_outlines(report.font.path))


def test_no_font_is_written_if_every_glyph_is_damaged(create_job, repository, tmp_path):
    publish_toy_style(repository, "damaged_style", agreement=0)
    with LocalGlyphs(repository) as glyph_source, pytest.raises(GlyphfillError, match="damaged"):
        create_job("永和").run(glyph_source, "damaged_style")
    assert not (tmp_path / "fonts").exists()


def test_output_is_independent_of_worker_count(create_job, glyph_source):
    # Enough missing characters for two workers.
    text = get_gb2312_level_1()[:700]
    font_paths = [
        create_job(text, f"{n}.ttf", proof=False).run(glyph_source, "plain", workers=n).font.path for n in (1, 2)
    ]
    assert read_outlines(font_paths[0]) == read_outlines(font_paths[1])


def test_resumed_job_matches_uninterrupted_job(create_job, glyph_source, tmp_path):
    interrupt_job(create_job(), glyph_source)
    assert not (tmp_path / "fonts").exists()
    progress = RecordingProgress()
    resumed_report = create_job().run(glyph_source, "plain", progress=progress)
    assert 0 < progress.resumed < progress.total == progress.resumed + progress.processed_count
    uninterrupted_report = create_job(name="uninterrupted.ttf").run(glyph_source, "plain")
    assert read_outlines(resumed_report.font.path) == read_outlines(uninterrupted_report.font.path)
    assert resumed_report.review == uninterrupted_report.review


@pytest.mark.parametrize("reuses_version_number", [False, True])
def test_checkpoint_is_discarded_when_style_changes(
    create_job, glyph_source, repository, tmp_path, reuses_version_number
):
    interrupt_job(create_job(), glyph_source)
    if reuses_version_number:
        shutil.rmtree(repository)
    publish_toy_style(repository, "plain", shift=3)
    progress = RecordingProgress()
    with LocalGlyphs(repository) as updated_source:
        create_job().run(updated_source, "plain", progress=progress)
    assert progress.resumed == 0
    assert not list((tmp_path / "cache").rglob("*.sqlite"))


def test_version_published_during_job_is_not_used(create_job, glyph_source, repository):
    class PublishingProgress(Progress):
        def started(self, total, resumed):
            publish_toy_style(repository, "plain", shift=3)

    expected = create_job("永和", "expected.ttf").run(glyph_source, "plain")
    actual = create_job("永和").run(glyph_source, "plain", progress=PublishingProgress())
    assert read_outlines(actual.font.path) == read_outlines(expected.font.path)


def test_weights_replaced_before_stream_starts_are_detected(create_job, glyph_source, tmp_path):
    publish_toy_style(tmp_path / "other", "plain", shift=3)
    failover_source = TransformingGlyphSource(glyph_source, lambda glyph: glyph)

    class FailoverProgress(Progress):
        def started(self, total, resumed):
            failover_source.describe, failover_source.stream = other_source.describe, other_source.stream

    with LocalGlyphs(tmp_path / "other") as other_source, pytest.raises(GlyphfillError, match="replaced"):
        create_job().run(failover_source, "plain", progress=FailoverProgress())


def test_corrupt_checkpoint_is_ignored(create_job, glyph_source, tmp_path):
    interrupt_job(create_job(), glyph_source)
    (checkpoint_path,) = (tmp_path / "cache").rglob("*.sqlite")
    checkpoint_path.write_bytes(b"not a database" * 500)
    progress = RecordingProgress()
    report = create_job().run(glyph_source, "plain", progress=progress)
    assert len(report.font.generated) == progress.processed_count == progress.total


def test_job_succeeds_with_unwritable_cache(create_job, glyph_source, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert create_job("永").run(glyph_source, "plain").font.generated == "永"


@pytest.mark.parametrize(
    ("output", "charset", "proof", "message"),
    [
        ("in.ttf", "gb2312", True, "overwrite"),
        ("out.png", "gb2312", True, "font format"),
        ("out.ttf", "gb9999", True, "character set"),
        ("out.ttf", "out.proof.html", True, "overwrite"),
        ("out.ttf", "gb2312", "in.ttf", "web page"),
        ("out.ttf", "gb2312", "link.html", "overwrite"),
        ("out.ttf", "gb2312", "in.ttf/proof.html", "cannot be written"),
        ("out.ufo", "gb2312", "out.ufo/proof.html", "inside"),
    ],
)
def test_plan_job_rejects_invalid_paths_and_input_overwrites(tmp_path, monkeypatch, output, charset, proof, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_FONT, "in.ttf")
    (tmp_path / "link.html").symlink_to("in.ttf")
    (tmp_path / "out.proof.html").write_text("永", "utf-8")
    with pytest.raises(InputError, match=message):
        plan_job(tmp_path / output, charset, open_input(tmp_path / "in.ttf"), proof=proof is True or tmp_path / proof)


def test_images_are_traced_by_job_but_not_checkpointed_as_generated(glyph_source, tmp_path):
    def create_image_job(characters):
        glyph_set = create_glyph_set_from_images("Own", {c: bundled("kai").draw(c).coverage for c in characters})
        return plan_job(tmp_path / "images.ttf", tmp_path / "list.txt", glyph_set)

    (tmp_path / "list.txt").write_text(CHARSET[:20], "utf-8")
    job = create_image_job(CHARSET[:20])
    traced_outlines = read_outlines(job.write_outputs(style=glyph_source.describe("plain")).font.path)
    total_count = 20 + len(job.plan.missing_characters)
    with pytest.raises(JobInterruptedError):
        job.run(glyph_source, "plain", progress=RecordingProgress(interrupt_after_count=total_count))
    subset_outlines = read_outlines(create_image_job(CHARSET[1:20]).run(glyph_source, "plain").font.path)
    assert subset_outlines[CHARSET[0]] != traced_outlines[CHARSET[0]]

    progress = RecordingProgress()
    report = create_image_job(CHARSET[:20]).run(glyph_source, "plain", progress=progress)
    assert progress.processed_count == progress.total == len(report.review.confidence) + 20
    assert all(read_outlines(report.font.path)[character] == traced_outlines[character] for character in CHARSET[:20])


@pytest.mark.parametrize("status", [Status.DAMAGED, Status.UNSUPPORTED])
def test_glyph_retained_from_previous_round_is_not_reported_as_omitted(create_job, glyph_source, tmp_path, status):
    first_path = create_job("永和").run(glyph_source, "plain").font.path
    (tmp_path / "more.txt").write_text("九", "utf-8")
    failing_source = TransformingGlyphSource(
        glyph_source, lambda glyph: glyph if glyph.character == "永" else replace(glyph, status=status)
    )
    report = plan_job(tmp_path / "r2.ttf", tmp_path / "more.txt", open_input(first_path)).run(failing_source, "plain")
    assert (report.review.retained, report.review.damaged + report.review.unsupported) == ("和", "九")
    assert "和" in read_outlines(report.font.path)
