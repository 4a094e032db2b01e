from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("arena/ratings_v1.csv", "a CSV table"),
        ("arena/tournament_v1.json", "a tournament's results"),
        ("arena/match_v1.json", "a match's results"),
        ("arena/progress_v1.jsonl", "a match's progress"),
        ("training/run_v1/results.json", "a training run's results"),
        ("training/run_v1/config.toml", "plain text"),
        ("training/run_v1/weights.safetensors", "a binary file"),
        ("../../docs/images/speed.png", "a binary file"),
    ],
)
def test_replay_says_what_another_file_is(escoba, file, kind):
    status, out, err = escoba("replay --game 2", SAMPLES / file)
    assert (status, out) == (2, "")
    assert f"{Path(file).name} is {kind}" in err and "--record FILE" in err


def test_a_damaged_record_is_not_taken_for_another_kind_of_file(escoba):
    line = (SAMPLES / "arena/record_v1.jsonl").read_text().splitlines()[0]
    Path("games").write_text(f"{line[30:]}\n{line}\n")
    assert "line 1: the record is cut off" in escoba("replay games")[2]
    assert escoba("replay games --game 2")[0] == 0
