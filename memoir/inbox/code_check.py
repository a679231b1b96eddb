"""The worker's care for checkouts: comparing entries with the code, and once a day letting a model look at it."""

import os
from pathlib import Path

from memoir.repository.comparison import compare
from memoir.store.checkouts import WANTED
from memoir.store.files import read_state
from memoir.store.layout import Layout
from memoir.store.project import identify, is_excluded
from memoir.store.settings import Settings
from memoir.store.state import CHECKOUT
from memoir.text.message import Project


def compare_wanted(layout: Layout, settings: Settings) -> list[Project]:
    """Compare each checkout that a hook has asked for, and return those."""
    projects = []
    for request in (path for path in CHECKOUT.paths(layout) if path.suffix == WANTED):
        root = str(read_state(request).get("root", ""))
        request.unlink(missing_ok=True)
        if os.path.isdir(root):
            project = identify(layout, Path(root))
            if not is_excluded(layout, project, settings["excludeProjects"]):
                compare(layout, project)
                projects.append(project)
    return projects
