import pytest

from escoba_env import Move, captures, card_name, parse_cards


def test_every_card_reads_back_from_its_name_in_the_order_typed():
    assert (card_name(6), card_name(39)) == ("7o", "Kb")
    assert parse_cards(" ".join(map(card_name, range(39, -1, -1)))) == tuple(range(39, -1, -1))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", ""),
        ("7O kB", "7o Kb"),
        ("7o,Kb", "7o Kb"),
        (" 7o ,\tKb; 2c + 3e,", "7o Kb 2c 3e"),
        ("\ufeff7o\r\n\r\nKb\r\n", "7o Kb"),
        ("1o Ac", "Ao Ac"),
        ("So Cc Re", "Jo Hc Ke"),
        ("10o 11c 12e", "Jo Hc Ke"),
        ("7 de oros", "7o"),
        ("King of Cups", "Kc"),
        ("as de espadas y sota de bastos", "Ae Jb"),
        ("the seven of coins and the ace of clubs", "7o Ab"),
        ("el rey de copas, la sota de oros", "Kc Jo"),
        ("caballo de copas 12 oros", "Hc Ko"),
        ("7\xa0o", "7o"),
    ],
)
def test_cards_are_read_as_people_type_them(typed, meant):
    assert " ".join(map(card_name, parse_cards(typed))) == meant


@pytest.mark.parametrize("typed", ["8o", "9o", "7c 8 de oros", "nine of cups", "ocho de bastos"])
def test_eights_and_nines_get_an_explanation(typed):
    with pytest.raises(ValueError, match=r"values 8, 9 and 10 but the printed numbers 10, 11"):
        parse_cards(typed)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("7o 1c Ac", "Ac is given twice"),
        ("7x", "no card at '7x'"),
        ("7o 13o", "no card at '13o'"),
        ("7o7c", "no card at '7o7c'"),
        ("7", "no card at '7'"),
        ("queen of hearts", "no card at 'queen of hearts'"),
        pytest.param(" " * 10_001, "at most 10,000 characters", id="too long"),
    ],
)
def test_what_is_no_list_of_cards_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        parse_cards(typed)


@pytest.mark.parametrize("table", [b"  ", None, 7, {3: 4}, [1.0], [True]])
def test_a_list_of_cards_is_text_or_integers(table):
    with pytest.raises(TypeError, match="the table must be"):
        captures(0, table)


def test_the_card_played_is_not_on_the_table():
    with pytest.raises(ValueError, match="Ao is given twice"):
        captures(0, "Ao 7c 7e")


def test_a_move_is_the_same_whatever_the_order_of_its_take():
    move = Move.parse("5o Ae, 5c+4c")
    assert move == Move(4, [20, 13, 14]) == Move(4, "4c 5c Ae")
    assert (str(move), str(Move(5))) == ("5o+4c+5c+Ae", "6o")
    assert repr(move) == "Move.parse('5o+4c+5c+Ae')"


def test_the_suits_other_usual_names_are_read():
    text = "king of batons, 2 of sticks, 3 de bastones, ace of gold, 7 de monedas, page of goblets"
    assert parse_cards(text) == parse_cards("Kb 2b 3b Ao 7o Jc")
