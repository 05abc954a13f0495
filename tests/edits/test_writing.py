import stat


def test_an_edit_replaces_the_file_whole_and_keeps_its_mode(repo):
    file = repo.path / repo.ticket("app/01")
    file.chmod(0o640)
    before = file.read_bytes()

    with file.open("rb", buffering=0) as reader:
        repo.tracker("close", "01")
        assert reader.read() == before

    assert file.read_bytes() != before and stat.S_IMODE(file.stat().st_mode) == 0o640
