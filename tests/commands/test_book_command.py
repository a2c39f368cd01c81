from rfe_utils._commands import main


def test_copy_keeps_edits_restores_deletions_and_replaces_only_when_forced(tmp_path, capsys):
    command = ["book", str(tmp_path), "--no-build"]
    assert main(command) == 0
    edited, deleted = tmp_path / "book/02_model.ipynb", tmp_path / "_toc.yml"
    original = edited.read_bytes()
    edited.write_text("my notes")
    deleted.unlink()

    assert main(command) == 0
    assert edited.read_text() == "my notes" and deleted.exists()
    assert "02_model.ipynb" in capsys.readouterr().out

    assert main([*command, "--force"]) == 0
    assert edited.read_bytes() == original


def test_a_file_in_place_of_the_folder_is_refused(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["book", str(tmp_path / "notes")]) == 1
    assert "is a file" in capsys.readouterr().err
