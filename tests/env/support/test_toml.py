import pytest

from escoba_agents import Settings


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("seed = 1\nsteps\u00a0= 5\n", r"line 2.*steps\\xa0= 5"),
        ("\u200bseed = 1", r"\\u200bseed"),
        ('init = "runs', 'init = "runs'),
        ("a." * 20_000 + "a = 1", "over the limit"),
        ('x = ["""\n#""", {' + "a." * 20_000 + "a = 1}]", "over the limit"),
    ],
    ids=["no-break space", "zero-width space", "open string", "dots", "dots behind a hash"],
)
def test_a_bad_file_is_refused_with_its_line_or_its_limit(tmp_path, text, said):
    (tmp_path / "config.toml").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=said):
        Settings.read(tmp_path / "config.toml")


def test_comments_count_towards_no_limit(tmp_path):
    (tmp_path / "config.toml").write_text("# And so on...\n" * 9000 + "seed = 7")
    assert Settings.read(tmp_path / "config.toml").seed == 7
