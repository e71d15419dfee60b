"""Where the output goes, and what it may replace."""

import gzip
import os
import shutil

import pytest

from tests.cli.running import contents, documents, load, save
from tests.support.scenes import kinds, new_object


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("shots", "shots"),
        ("shots", "new/../shots"),
        ("new/../shots", "shots"),
        ("shots", "new/../alias"),
        ("shots", "deep/../../shots"),
        ("deep/../../shots/flipped.blend", "shots"),
        ("shots/flipped.blend", "shots/flipped.blend"),
        ("shots/flipped.blend", "shots/new/../flipped.blend"),
        ("shots/flipped.blend", "shots/new/../"),
        ("shots/flipped.blend", "soft.blend"),
        ("soft.blend", "shots/flipped.blend"),
        ("shots/flipped.blend", "new/../hard.blend"),
    ],
)
def test_no_spelling_overwrites_an_input(command, flipped, tmp_path, source, output):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "deep").symlink_to("a/b")
    (tmp_path / "alias").symlink_to("shots")
    (tmp_path / "soft.blend").symlink_to(flipped)
    (tmp_path / "hard.blend").hardlink_to(flipped)
    before = contents(tmp_path)
    done = command("fix", source, "--output", output)
    assert (done.returncode, "never overwritten" in done.stderr) == (2, True)
    assert (contents(tmp_path), (tmp_path / "new").exists()) == (before, False)


def test_dots_after_a_link_mean_what_they_do_to_the_system(command, flipped, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "deep").symlink_to("a/b")
    before = contents(flipped.parent)
    assert command("fix", "shots", "--output", "deep/../shots").returncode == 0
    assert contents(flipped.parent) == before
    assert command("check", "deep/../shots/flipped.blend").returncode == 0


def test_an_input_that_is_a_link_into_the_output_folder_is_still_an_input(command, flipped):
    (flipped.parent / "out").mkdir()
    (flipped.parent / "other.blend").symlink_to(shutil.copy(flipped, flipped.parent / "out"))
    assert "never overwritten" in command("fix", "shots", "--output", "shots/out").stderr


def test_an_existing_output_is_kept_as_a_backup(command, flipped, tmp_path):
    new_object("Handmade")
    output = save(tmp_path / "out/fixed.blend", compress=True)
    for _ in range(2):
        previous = output.read_bytes()
        assert command("fix", flipped, "--output", output).returncode == 0
        after = contents(output.parent)
        assert (list(after), after["fixed.blend1"]) == (["fixed.blend", "fixed.blend1"], previous)
    load(output)
    assert kinds(["ERROR"]) == []


def test_the_backup_never_lands_on_an_input(command, flipped, tmp_path):
    backup = shutil.copy(flipped, f"{flipped}1")
    before = contents(tmp_path)
    done = command("fix", backup, "--output", flipped)
    assert (done.returncode, "flipped.blend1 is an input" in done.stderr) == (2, True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
def test_only_blend_files_are_replaced(command, flipped, tmp_path, dry_run):
    out = tmp_path / "out"
    out.mkdir()
    refused = ["text.blend", "pipe.blend", "folder.blend", "archive.gz", "backed_up.blend"]
    sources = [shutil.copy(flipped, flipped.with_name(name)) for name in refused]
    (out / "text.blend").write_text("notes")
    os.mkfifo(out / "pipe.blend")
    (out / "folder.blend").mkdir()
    (out / "archive.gz").write_bytes(gzip.compress(b"notes"))
    shutil.copy(flipped, out / "backed_up.blend")
    (out / "backed_up.blend1").write_text("notes")
    before = contents(out)
    done = command("fix", *sources, flipped, "--output", out, "--json", *dry_run)
    *failed, last = documents(done).values()
    assert all("is no .blend file" in file["error"] and not file["findings"] for file in failed)
    after = contents(out)
    assert (done.returncode, last["error"], "flipped.blend" in after) == (2, None, not dry_run)
    after.pop("flipped.blend", None)
    assert after == before


def test_a_separator_at_the_end_means_a_folder(command, flipped, tmp_path):
    assert command("fix", flipped, "--output", "out/").returncode == 0
    assert list(contents(tmp_path / "out")) == ["flipped.blend"]
    assert "needs a folder" in command("fix", flipped, "--output", "out/flipped.blend/").stderr
    assert "cannot write" in command("fix", flipped, "--output", flipped / "inside.blend").stderr


def test_two_outputs_that_are_one_file(command, flipped, tmp_path):
    """A linked folder does here what names that differ only in case do on macOS and Windows."""
    save(tmp_path / "shots/same/flipped.blend")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/same").symlink_to(".")
    done = command("fix", "shots", "--output", "out")
    assert (done.returncode, "the output of shots/flipped.blend" in done.stderr) == (2, True)
    assert list(contents(tmp_path / "out")) == ["flipped.blend"]
