import pytest
import pytest_lsp

from editors.client import Editor
from sandbox import TRACKER


@pytest.fixture
async def editor(repo):
    repo.spec({"01-parse": [], "02-store": ["01-parse"], "03-show": ["01", "02"]})
    client = await pytest_lsp.ClientServerConfig([*TRACKER, "lsp"]).start()
    yield Editor(client, repo)
    await client.shutdown_session()
    await client.stop()
    assert not [it.message for it in client.log_messages + client.messages]
