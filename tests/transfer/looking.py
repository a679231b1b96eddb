import subprocess


def places(root, word):
    """Wherever the word is found, by looking at every byte."""
    needle = word.lower().encode()
    found = [str(file) for file in root.rglob("*") if file.is_file() and needle in file.read_bytes().lower()]
    for objects in root.rglob("objects"):
        command = ["git", f"--git-dir={objects.parent}", "cat-file", "--batch-all-objects", "--batch"]
        found += [str(objects)] * (needle in subprocess.run(command, capture_output=True, check=True).stdout.lower())
    return found
