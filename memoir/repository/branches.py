"""Which branch an entry is from, and what has become of that branch's work."""

from memoir.repository.git import Repository
from memoir.text.message import Project

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")


def branch_mark(project: Project, branch: str) -> str:
    """`name@commit` for an entry that holds only on this branch. Empty for a branch that others are merged into."""
    repository = Repository(project.root)
    if not branch or branch in _USUAL_TRUNKS:
        return ""
    commit = repository.text("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}")
    return commit and f"{branch}@{commit[:12]}"
