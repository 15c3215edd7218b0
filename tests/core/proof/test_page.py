"""The proof, in a real Chromium."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from glyphfill import charsets
from glyphfill.fonts import WrittenFont
from glyphfill.proof import Review, write_proof
from glyphfill.proof.specimen_text import select_running_text
from tests.resources import require_system_font

SAMPLE_CHARACTERS, GENERATED_CHARACTERS = charsets.get_gb2312()[:100], charsets.get_gb2312()[100:]
REVIEW = Review(
    {c: 0.9 - 0.8 * (c == "鼹") - 0.5 * (c == "永") for c in GENERATED_CHARACTERS}, unsupported="𪚥", damaged="龘"
)
ACCENT_COLOUR, TEXT_COLOUR = "rgb(31, 98, 201)", "rgb(23, 25, 29)"


@pytest.fixture(scope="module")
def font():
    path = require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf")
    return WrittenFont(
        path, "楷 Test", SAMPLE_CHARACTERS + GENERATED_CHARACTERS, GENERATED_CHARACTERS, path.read_bytes(), ()
    )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as chromium_browser:
        yield chromium_browser


@pytest.fixture(scope="module")
def open_proof(browser, tmp_path_factory):
    def open_page(font, review=REVIEW):
        path = tmp_path_factory.mktemp("proof") / "proof.html"
        write_proof(path, font, review, charsets.get_gb2312())
        page, errors = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"]), []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or errors.append(request))
        page.goto(path.as_uri(), timeout=120_000)
        expect(page.locator("#charset-counts tr").first).to_be_visible()
        assert not errors
        return page

    return open_page


@pytest.fixture(scope="module")
def page(open_proof, font):
    return open_proof(font)


def test_text_is_rendered_with_embedded_font(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("DOM.enable")
    devtools.send("CSS.enable")
    root = devtools.send("DOM.getDocument")["root"]["nodeId"]
    node = devtools.send("DOM.querySelector", {"nodeId": root, "selector": "#sizes .generated"})
    assert [
        platform_font["isCustomFont"] for platform_font in devtools.send("CSS.getPlatformFontsForNode", node)["fonts"]
    ] == [True]
    expect(page.locator("#font-error")).to_be_hidden()


def test_tint_switch_affects_only_generated_glyphs(page):
    generated_span, sample_span = (
        page.locator("#interleaved .generated").first,
        page.locator("#interleaved .sample").first,
    )
    expect(generated_span).to_have_css("color", TEXT_COLOUR)
    page.check("#tint")
    expect(generated_span).to_have_css("color", ACCENT_COLOUR)
    expect(sample_span).to_have_css("color", TEXT_COLOUR)


def test_typed_text_is_escaped_and_missing_characters_are_marked(page):
    page.fill("#typed", "啊永𪚥<b>")
    spans = page.locator("#preview *").evaluate_all("spans => spans.map(e => [e.className, e.textContent])")
    assert spans == [["sample", "啊"], ["generated", "永"], ["missing", "𪚥<b>"]]


def test_vertical_checkbox_changes_writing_mode(page):
    expect(page.locator("#preview")).to_have_css("writing-mode", "horizontal-tb")
    page.check("#vertical")
    expect(page.locator("#preview")).to_have_css("writing-mode", "vertical-rl")


def test_page_shows_charset_counts_and_omitted_characters(page):
    rows = {row.split()[0]: row.split()[1:] for row in page.locator("#charset-counts tr").all_inner_texts()}
    assert rows["gb2312"] == ["6,763", "100", "6,663", "0"]
    assert rows["gbk"] == ["21,003", "100", "6,663", "14,240"]
    expect(page.locator("#unsupported p")).to_have_text("𪚥")
    expect(page.locator("#damaged p")).to_have_text("龘")


def test_tiles_are_sorted_by_confidence_and_redraw_list_is_editable_and_copyable(page):
    assert page.locator(".tile .specimen").all_inner_texts()[:2] == ["鼹", "永"]
    assert page.input_value("#redraw").startswith("龘鼹永")
    page.locator(".tile").first.click()
    page.click("#next")
    added_character = page.locator(".tile .specimen").first.inner_text()
    page.locator(".tile").first.click()
    page.click("#copy")
    expect(page.locator("#copy-status")).to_have_text("Copied.")
    clipboard_text = page.evaluate("navigator.clipboard.readText()")
    assert (clipboard_text[:2], clipboard_text[-1]) == ("龘永", added_character)
    assert page.locator("*").count() < 2000


def test_markup_in_names_is_escaped_and_invalid_font_is_reported(open_proof, font):
    family = "</title><b id=x>$style @FONT@"
    page = open_proof(replace(font, family=family, sfnt=b"no font"), Review({}, "</script><!--@FONT@", ""))
    expect(page.locator("h1")).to_have_text(family)
    expect(page.locator("#unsupported p")).to_have_text("</script><!--@FONT@")
    expect(page.locator("#font-error")).to_be_visible()
    expect(page.locator("#review")).to_be_hidden()


def test_running_text_is_selected_by_available_characters():
    assert select_running_text(charsets.get_gb2312() + charsets.PUNCTUATION).startswith("这几天心里颇不宁静。")
    big5 = "".join(c for c in charsets.get_gbk() if c.encode("big5", "ignore"))
    assert select_running_text(big5).startswith("晉太元中 ")
    assert select_running_text("A永和") == "永和"
