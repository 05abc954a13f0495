"""What every kind of source promises, so that callers need not ask which kind they have."""

import pytest

from tracker.edits.merge_file import merge_versions
from tracker.project import Project
from tracker.tickets.file_source import file_source
from tracker.tickets.source import source_of

KINDS = {
    "own file": (
        "tickets/app/01-parse.md",
        "---\ntitle: Parse\nstatus: not-started\n---\n\nRead the entries.\n",
    ),
    "plan": ("specs/app/tasks.md", "- [ ] Parse\n  Read the entries.\n- [ ] Print\n"),
}


@pytest.fixture(params=KINDS)
def found(request, repo):
    """The source of the ticket `Parse`, the source of its file, and that file's bytes."""
    path, text = KINDS[request.param]
    file = repo.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    project = Project(repo.path)
    catalog = project.catalog()
    ticket = catalog.of("app")[0]
    store = project.store
    return source_of(store, catalog, ticket), file_source(store, catalog, path), text.encode()


def test_a_source_gives_its_own_text_and_no_other_tickets(found):
    source, _, _ = found
    text, body = source.text()
    assert text.endswith(body)
    assert "Read the entries." in body
    assert "Print" not in text


def test_a_status_and_a_rewording_merge_cleanly(found):
    source, file, data = found
    reworded = data.replace(b"the entries", b"each entry")
    merged = merge_versions(file, data, source.with_status(data, "complete"), reworded)
    assert merged == (source.with_status(reworded, "complete"), True)


def test_a_status_that_another_tickets_worker_set_is_undone(found):
    source, file, data = found
    closed = source.with_status(data, "complete")
    assert file.undo_statuses(data, closed, None, [file.path]) == {file.path: data}


def test_a_file_that_another_tickets_worker_deleted_is_put_back(found):
    _, file, data = found
    assert file.undo_statuses(data, None, None, [file.path]) == {file.path: data}
