from muntin.io.folders import held


def test_only_a_folder_that_was_made_and_stays_empty_goes(tmp_path):
    (tmp_path / "old").mkdir()
    with held(tmp_path / "old"), held(tmp_path / "empty"), held(tmp_path / "used"):
        (tmp_path / "used/a").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "old", "used"]


def test_a_killed_runs_drafts_are_removed(tmp_path):
    (tmp_path / "street").mkdir()
    for name in (".muntin.lock", "street/.draft-0123456789abcdef.png", ".draft-of-mine"):
        (tmp_path / name).touch()
    with held(tmp_path):
        pass
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".draft-of-mine", "street"]
