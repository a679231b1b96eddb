"""dsh-living-memoir, whose books memoir opens as they are: where it runs, where its book is, and how it is set."""

import os
import re
from pathlib import Path
from typing import Any

from memoir.errors import InvalidInput
from memoir.hosts.dsh import patches
from memoir.hosts.setup.plan import OldBook, read_json
from memoir.store.layout import Layout, list_pages
from memoir.store.settings import SPECS, checked

_PACKAGE = r"\bdsh-(?:living-)?memoir\b"  # it has been published under both names
_ROW = "memoir"


def profiles_running(patch_file: Path) -> dict[str, str]:
    """The id of the plugin's row, by the name of each profile in which it is on."""
    rows = _rows_by_profile(patch_file)
    return {name: row["id"] for name, row in rows.items() if "name" in row and row.get("disabled") != "true"}


def find_old_book(patch_file: Path) -> OldBook | None:
    home = patch_file.parent
    rows = sorted(_rows_by_profile(patch_file).values(), key=lambda row: "name" not in row)
    configs: list[dict[str, Any]] = [row["config"] for row in rows if isinstance(row.get("config"), dict)]
    for config in [*configs, {}]:
        root = Path(os.path.abspath(os.path.expanduser(str(config.get("memoryDir", "")).strip() or home / "memoir")))
        if list_pages(root):
            settings, left_out = _settings(config, read_json(Layout(root).settings))
            return OldBook(root, settings, left_out, is_adopted=Layout(root).state.is_dir())
    return None


def _settings(config: dict[str, Any], stored: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """What was set on the plugin's page is in the book already, and outranks the patch file."""
    effective = config | stored
    provider, model = effective.get("distillProvider"), effective.get("distillModel")
    config = config | {"model": "/".join(filter(None, ["host/dsh", model and provider, model]))}
    settings, left_out = {}, []
    for key, value in config.items():
        if key in SPECS and key not in stored and value != "":
            try:
                settings[key] = checked(key, value)
            except InvalidInput as error:
                left_out.append(str(error))
    return settings, left_out


def _rows_by_profile(patch_file: Path) -> dict[str, patches.Row]:
    """The plugin's row after the bundle's, the profile's and the home's patches. It has a name if it is mounted."""
    home, everywhere = patch_file.parent, patches.read_rows(patch_file)
    found = {}
    for profile in sorted(path.parent for path in home.glob("profiles/*/package.json")) or [home / "default"]:
        bundles = read_json(profile / "package.json").get("dsh", {}).get("profile", {}).get("bundles", ())
        row: patches.Row = {"id": _ROW}
        if bundled := re.search(_PACKAGE, str(bundles)):
            row["name"] = bundled[0]
        for patch in [*patches.read_rows(profile / patch_file.name), *everywhere]:
            if re.search(_PACKAGE, str(patch.get("name"))) or (patch.get("id") == row["id"] and "name" not in patch):
                row |= patch
        found[profile.name] = row
    return found
