import pytest
import torch

from glyphfill.sources.library import bundled
from glyphfill_training.base import BUNDLED_BASE_PATH, load_base
from glyphfill_training.networks.agreement import Agreement
from glyphfill_training.networks.unet import fold_style
from glyphfill_training.tensors import enable_mixed_precision, to_glyph_tensor

CPU = torch.device("cpu")


@torch.no_grad()
def test_fold_style_preserves_output():
    net = load_base(BUNDLED_BASE_PATH, CPU)
    style = net.font_embedding.weight[:1] + net.source_embedding.weight[:1]
    for module, size in ((net.layout, 32), (net.brush, 64), (net.finisher, 64)):
        x = torch.rand(2, 4, size, size)
        torch.testing.assert_close(fold_style(module, style)(x, None), module(x, style), atol=2e-3, rtol=1e-3)


def test_agreement_decreases_for_missing_extra_and_merged_strokes():
    def render_glyph(character):
        return to_glyph_tensor(bundled("hei").draw(character).coverage[None])

    def compute_agreement(generated, source):
        return float(Agreement()(generated, torch.nn.functional.avg_pool2d(generated, 2), source))

    missing_stroke = render_glyph("三").clone()
    missing_stroke[..., 50:80, :] = 0
    dilated = torch.nn.functional.max_pool2d(render_glyph("囊"), 9, 1, 4)
    assert compute_agreement(render_glyph("囊"), render_glyph("囊")) > 0.9
    assert compute_agreement(missing_stroke, render_glyph("三")) < 0.1
    assert compute_agreement(render_glyph("三"), missing_stroke) < 0.5
    assert (
        compute_agreement(dilated, render_glyph("囊")) < compute_agreement(render_glyph("囊"), render_glyph("囊")) - 0.2
    )


def test_agreement_is_high_for_small_glyph_with_background_noise():
    full_stop = to_glyph_tensor(bundled("kai").draw(".").coverage[None])
    coarse = torch.nn.functional.avg_pool2d(full_stop, 2).clamp(min=0.005)
    assert Agreement()(full_stop, coarse, full_stop) > 0.75


@pytest.mark.parametrize("has_onednn", [False, True])
def test_bfloat16_cpu_uses_autocast_only_with_onednn(monkeypatch, has_onednn):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"bf16": True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: has_onednn)
    with enable_mixed_precision(CPU):
        assert torch.is_autocast_enabled("cpu") == has_onednn
