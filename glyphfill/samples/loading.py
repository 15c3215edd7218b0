"""Detecting the format of the user's input, and reading it."""

from collections.abc import Sequence
from pathlib import Path

from glyphfill.errors import InputError
from glyphfill.opentype.faces import list_paths, read_face
from glyphfill.opentype.slices import list_font_files
from glyphfill.provenance.store import RecordStore, get_default_store
from glyphfill.samples.fonts.loading import read_font, read_ufo
from glyphfill.samples.glyph_set import InputGlyphSet
from glyphfill.samples.images.loading import read_image_directory
from glyphfill.samples.readers import MessageCallback, find_reader

# `glyphfill scan` writes this file beside the samples, so it is skipped without a message.
CONTACT_SHEET_NAME = "contact-sheet.png"


def open_input(
    path: str | Path | Sequence[str | Path],
    *,
    face: str | int | None = None,
    instance: str | None = None,
    have_rights: bool = False,
    keep: str = "",
    store: RecordStore | None = None,
    on_message: MessageCallback = lambda _: None,
) -> InputGlyphSet:
    """Read a font file, a UFO, a directory of images named by character, photos of sheets, or a corpus file.

    Photos, and the slices of one web font, are passed as their directory or as a sequence of paths.
    `face` selects from a collection by name or index, and `instance` from a variable font by name or location.
    `have_rights` confirms that the user may modify a font whose licence is marked as restricted.
    `keep` lists the characters of photos to use even if their cells are rejected.
    `store` has the records of earlier runs, and defaults to the one in the user's data directory.
    `on_message` receives one line for each skipped item and each note.
    """
    paths = list_paths(path)
    if not paths:
        raise InputError("`path` is an empty sequence. Pass at least one path.")
    if missing_path := next((path for path in paths if not path.exists()), None):
        raise InputError(f"{missing_path} does not exist.")
    first_path, store = paths[0], store or get_default_store()
    reader = find_reader(paths)
    if keep and not (reader and reader.supports_keep):
        raise InputError("--keep applies only to photos of sheets. Pass the photos, or scan them again with --keep.")

    if not reader and (len(paths) > 1 or _is_sfnt_input(first_path)):
        glyph_set = read_font(first_path, read_face(paths, face, instance), have_rights, store)
    elif instance or face not in (None, 0, "0"):
        raise InputError(f"{first_path} has no faces or instances to select from. Omit --face and --instance.")
    elif reader:
        glyph_set = reader.read_glyph_set(paths, keep, on_message)
    elif _is_ufo(first_path):
        glyph_set = read_ufo(first_path, have_rights, store)
    else:
        glyph_set = read_image_directory(first_path)

    for skipped_item in glyph_set.skipped_items:
        if skipped_item.item != CONTACT_SHEET_NAME:
            on_message(f"Skipped {skipped_item}")
    for note in glyph_set.notes:
        on_message(note)
    return glyph_set


def _is_sfnt_input(path: Path) -> bool:
    """Whether `path` is to be parsed as a font file or as a directory of slices."""
    return not _is_ufo(path) and (not path.is_dir() or bool(list_font_files(path)))


def _is_ufo(path: Path) -> bool:
    return path.suffix.lower() in (".ufo", ".ufoz") or (path / "metainfo.plist").is_file()
