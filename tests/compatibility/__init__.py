"""What each release offered and stored, and the tests that hold today's code to it."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("releases")
RELEASES = sorted(path.name for path in FOLDER.glob("*/"))
