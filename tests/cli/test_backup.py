from fundpick.store.jobs import Kind
from tests.running import command, run_job, serving

QUESTIONS = ["/picks", "/picks?horizon=1m&recipe=paper", "/picks?as_of=2024-11-29", "/models", "/promotions"]


def answers(settings):
    with serving(settings) as client:
        return [client.get(question).raise_for_status().json() for question in QUESTIONS]


def test_a_restored_backup_gives_the_same_picks_versions_and_promotion_log(new_populated, tmp_path):
    with new_populated() as original:
        assert run_job(original, Kind.PROMOTE, version="peer-3m-2024q3", reason="Rollback").errors == []
        expected = answers(original)
        saved = command(original, "backup", tmp_path / "backup.zip")
        assert saved.stdout.startswith("Saved") and "Not in the backup" not in saved.stdout, saved.stderr

    private = original.model_copy(update={"database_url": None, "data_dir": tmp_path})
    restored = command(private, "restore", "backup.zip")
    assert restored.stdout == saved.stdout.replace("Saved", "Restored"), restored.stderr
    assert answers(private) == expected
    assert expected[0]["model"]["version"] == "peer-3m-2024q3" and len(expected[0]["picks"]) == 6

    # Work goes on from there: a restored file loads, and new rows get new ids.
    assert run_job(private, Kind.PROMOTE, version="peer-3m-2024q2", reason="Further back").errors == []
    again = command(private, "restore", "backup.zip")
    assert again.returncode == 1 and again.stderr.startswith("Error: The database is not empty")
