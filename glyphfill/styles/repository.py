"""A Triton model repository of styles: NAME/config.pbtxt and NAME/<version>/{model.onnx,model.gpu.onnx,style.json}."""

import contextlib
import errno
import logging
import re
from functools import lru_cache
from pathlib import Path

from glyphfill.errors import BrokenStyleError, InputError, StyleNotFoundError
from glyphfill.files import stage_output, translate_staging_errors
from glyphfill.staging import create_staging_directory
from glyphfill.styles.manifest import Manifest
from glyphfill.styles.style import Style, create_version_files
from glyphfill.styles.triton_config import CONFIG_FILE, format_repository_config

# The gRPC contract carries a version in 32 bits, and 0 there means the newest.
MAX_VERSION = 2**32 - 1

_STYLE_NAME_PATTERN = re.compile(r"\w[\w.-]{0,63}")
# Triton's rule: a decimal integer without leading zeros.
_VERSION_PATTERN = re.compile(r"[1-9][0-9]*")
_TRITON_DIRECTORIES = ("configs", "initial_state", "warmup")
_log = logging.getLogger(__name__)


def is_style_name(name: str) -> bool:
    return bool(_STYLE_NAME_PATTERN.fullmatch(name)) and ".." not in name


def check_style_name(name: str) -> None:
    if not is_style_name(name):
        raise InputError(
            f"{name[:80]!r} is not a style name. Use up to 64 letters, digits, '_', '-' and single dots, "
            "starting with a letter or digit."
        )


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    def require_root_directory(self) -> None:
        if not self.root.is_dir():
            raise InputError(f"repository={self.root} is not a directory. Pass the --repository of `glyphfill train`.")

    def get_version_directory(self, name: str, version: int) -> Path:
        return self.root / name / str(version)

    def list_names(self) -> list[str]:
        """Return the names of the styles that have at least one version."""
        return sorted(
            path.name for path in self.root.iterdir() if is_style_name(path.name) and self.list_versions(path.name)
        )

    def list_versions(self, name: str) -> list[int]:
        """Return the versions, oldest first. Other directories are skipped, and each is logged once."""
        check_style_name(name)
        _, directory_names, _ = next((self.root / name).walk(follow_symlinks=True), (None, [], None))
        versions = []
        for directory_name in directory_names:
            if _VERSION_PATTERN.fullmatch(directory_name) and int(directory_name) <= MAX_VERSION:
                versions.append(int(directory_name))
            elif directory_name not in _TRITON_DIRECTORIES and not directory_name.startswith("."):
                _log_skipped_directory(self.root / name / directory_name)
        return sorted(versions)

    def list_candidate_versions(self, name: str, version: int | None = None) -> list[int]:
        """Return `[version]`, or without `version` all versions, newest first."""
        try:
            versions = self.list_versions(name)
        except OSError as error:
            raise StyleNotFoundError(f"The style {name!r} cannot be looked up ({error.strerror}).") from error
        if not versions:
            raise StyleNotFoundError(f"There is no style named {name!r}.")
        if version and version not in versions:
            raise StyleNotFoundError(f"The style {name!r} has no version {version}. Its newest is {versions[-1]}.")
        return [version] if version else versions[::-1]

    def open_style(self, name: str, version: int | None = None) -> Style:
        """Return `version` of the style `name`, by default the newest."""
        version = self.list_candidate_versions(name, version)[0]
        return Style(name, version, self.get_version_directory(name, version))

    def publish_style(
        self,
        name: str,
        model: bytes,
        manifest: Manifest,
        own_source: bytes | None = None,
        *,
        gpu_model: bytes | None = None,
    ) -> Style:
        """Add the next version with one atomic rename. See `create_version_files` for the arguments."""
        check_style_name(name)
        files = create_version_files(model, manifest, own_source, gpu_model)
        self.root.mkdir(parents=True, exist_ok=True)
        with (
            translate_staging_errors(self.root / name, self.root),
            create_staging_directory(self.root) as staging_directory,
        ):
            version_directory = staging_directory / "version"
            version_directory.mkdir()
            for file_name, content in files.items():
                (version_directory / file_name).write_bytes(content)
            # A directory with the reserved number may be copied in at any time.
            while True:
                version = self._reserve_version(name)
                # First, so that no Triton loads this version with a configuration that does not match it.
                self._write_config(Style(name, version, version_directory))
                if _try_rename_directory(version_directory, self.get_version_directory(name, version)):
                    return self.open_style(name, version)

    def _reserve_version(self, name: str) -> int:
        """Return a number that no version of `name` has had, and record it in the name of an empty file.

        That file is outside the style's directory, so it survives deleting the style or restoring a backup of it.
        """
        prefix = f".{name}@"
        while True:
            markers = {
                int(suffix): path
                for path in self.root.glob(f"{prefix}*")
                if _VERSION_PATTERN.fullmatch(suffix := path.name[len(prefix) :])
            }
            version = max([0, *markers, *self.list_versions(name)]) + 1
            if version > MAX_VERSION:
                raise InputError(f"The style {name!r} has reached version {MAX_VERSION}, the limit. Use another name.")
            # Exclusive creation gives the number to one of several concurrent publishers.
            with contextlib.suppress(FileExistsError):
                (self.root / f"{prefix}{version}").touch(exist_ok=False)
                for path in markers.values():
                    path.unlink(missing_ok=True)
                return version

    def _write_config(self, new_style: Style) -> None:
        styles = [new_style]
        for version in self.list_versions(new_style.name):
            with contextlib.suppress(BrokenStyleError, StyleNotFoundError):
                styles.append(self.open_style(new_style.name, version))
        with stage_output(self.root / new_style.name / CONFIG_FILE) as path:
            path.write_text(format_repository_config(styles), "utf-8")


def _try_rename_directory(directory: Path, destination: Path) -> bool:
    try:
        directory.rename(destination)
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
            raise
        return False
    return True


@lru_cache(maxsize=4096)
def _log_skipped_directory(directory: Path) -> None:
    _log.warning(
        "Skipped the directory %r of the style %r: a version is an integer from 1 to %d without leading zeros.",
        directory.name,
        directory.parent.name,
        MAX_VERSION,
    )
