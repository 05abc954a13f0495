"""One run with the network, and then a new spec from `plan` to `merge` with only loopback."""

import os
import subprocess

import pytest

from sandbox import TRACKER

# The tests have a HOME of their own, so each manager is told this machine's registry.
REGISTRIES = {
    "PIP_INDEX_URL": ["pip", "config", "get", "global.index-url"],
    "npm_config_registry": ["npm", "config", "get", "registry"],
}
ONLINE = {
    name: said
    for name, command in REGISTRIES.items()
    if (said := os.environ.get(name) or subprocess.getoutput(f"{' '.join(command)} 2>/dev/null"))
}
PLANNER = """\
mkdir -p tickets/later
for n in 1 2 3 4; do
  printf -- '---\\ntitle: Add %s\\n---\\nAdd it.\\n' $n > tickets/later/0$n-add.md
done
"""
PYTHON = (
    {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\ndependencies = ["six"]\n',
        "src/shop/__init__.py": "",
        "tests/test_shop.py": "import shop, six\n\ndef test_it():\n    assert shop and six.PY3\n",
        ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
    },
    """n=n$(echo "$TRACKER_TICKET" | tr -cd a-z0-9)
echo 'import six; value = six.PY3' > src/shop/$n.py
printf 'from shop import %s\\ndef test_it():\\n    assert %s.value\\n' $n $n > tests/test_$n.py
.venv/bin/pytest -q && head -3 .venv/bin/pytest | grep -qF "$PWD"
""",
)
JAVASCRIPT = (
    {
        "package.json": '{"scripts": {"test": "node --test"}, "dependencies": {"ms": "2"}}',
        "shop.test.js": 'require("node:test")("it", () => require("assert").ok(require("ms")));',
        ".gitignore": "node_modules\n",
    },
    """n=n$(echo "$TRACKER_TICKET" | tr -cd a-z0-9)
echo 'exports.value = require("ms")("1s");' > $n.js
echo "require('node:test')('$n', () => require('assert').equal(require('./$n').value, 1e3));" \\
  > $n.test.js
npm test
""",
)


@pytest.mark.parametrize(("files", "worker"), [PYTHON, JAVASCRIPT], ids=["python", "javascript"])
def test_a_second_spec_needs_no_network(repo, files, worker):
    if repo.run(["unshare", "-rn", "true"]).code:
        pytest.skip("no network namespace can be made")
    for path, text in files.items():
        repo.write(path, text)
    repo.write("later.md", "# Later\n\nAdd four things.\n")
    repo.spec({"01": []})
    repo.tracker("run", "--worker", worker, env=ONLINE)
    repo.tracker("merge", env=ONLINE)

    def offline(*args):
        loopback = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
        done = repo.run([*loopback, *TRACKER, *args])
        assert done.code == 0, done

    offline("plan", "later.md", "--worker", PLANNER)
    repo.commit("Plan")
    offline("run", "later", "--worker", worker)
    repo.write("NOTES.md", "The base moves, so the merge is gated too.\n")
    repo.commit()
    offline("merge", "later")
    assert [*repo.statuses().values()] == ["complete"] * 5
