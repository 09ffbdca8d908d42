"""Countries, check digits, fields and context, on detections that are written down."""

import itertools
import math

import numpy as np
import pytest

import shapesieve as ss
from shapesieve.text.decode.context import in_context, learn_steps
from shapesieve.text.decode.fields import field_spans
from shapesieve.text.decode.formats import PlateFormat, _table, country_codes, format_prior
from shapesieve.text.decode.rules import Rules
from shapesieve.text.decode.sequences import CharacterSlot, total_chance
from shapesieve.text.decode.zeros import with_zeros_in_numbers


def slots(text):
    """Each ring is a little likelier to be an O than a 0."""
    ring = [("O", -math.log(0.6)), ("0", -math.log(0.4))]
    return [
        CharacterSlot(ring if c == "O" else [(c, 0.0)], 0, 9 if before == " " else -9)
        for before, c in itertools.pairwise(" " + text)
        if c != " "
    ]


@pytest.mark.parametrize(
    ("country", "text"),
    [
        ("GB", "LS15EBC"),
        ("IN", "MH12DE1433"),
        ("IN", "DL3CAB1234"),
        ("DE", "GÖHT648"),
        ("CN", "粤B 12K45"),
        ("RO", "B123ABC"),
        ("VN", "59K112345"),
        ("BR", "RIO2A18"),
    ],
)
def test_a_countrys_plates_have_its_format(country, text):
    named = format_prior((country,))
    assert named.log_odds(text) > max(0, format_prior(()).log_odds(text))
    assert named.log_odds(text + "X9X9") <= 0 and named.allows(text[:2], whole=False)


def test_a_province_needs_the_gap_after_its_letter():
    assert format_prior(()).log_odds("鄂 FHG 521") < 0 < format_prior(()).log_odds("鄂F HG521")


def test_every_format_can_be_counted():
    assert len(_table()) >= 40
    for template in itertools.chain(*_table().values()):
        assert all(0 < chance < 1e-2 for chance in PlateFormat.of(template, 1).chances.values())
    assert PlateFormat.of("(A|BC)d{1,2}l?", 1).chances == pytest.approx(
        {2: 1 / 40, 3: 1 / 4 / 370, 4: 1 / 4 / 2960, 5: 1 / 4 / 2600}
    )


def test_countries_are_checked():
    assert country_codes("de, at") == country_codes(["AT", "DE"]) == ("AT", "DE")
    with pytest.raises(ss.OptionError, match=r"'UK'.* GB "):
        ss.Reader.builtin("plate", country="UK")
    with pytest.raises(ss.OptionError, match="plates"):
        ss.Reader.builtin("print", country="GB")
    with pytest.raises(ss.OptionError, match="mrz, vin, iso6346"):
        ss.Reader.builtin("print", check="luhn")


@pytest.mark.parametrize(
    ("check", "text", "place"),
    [
        ("vin", "1M8GDM9AXKP042788", 14),
        ("iso6346", "CSQU 305438 3", 7),
        ("mrz", "L898902C36UTO7408122F1204159ZE184226B<<<<<10", 31),
        ("mrz", "D231458907UTO7408122F1204159<<<<<<<6", 15),
        ("mrz", "L8988901C4XXX4009078F96121096ZE184226B<<<<<<", 2),
        ("mrz", "I<UTOD231458907<<<<<<<<<<<<<<<", 8),
        ("mrz", "I<UTOD23145890<7349<<<<<<<<<<<", 16),
        ("mrz", "7408122F1204159UTO<<<<<<<<<<<6", 10),
        ("mrz", "ERIKSSON<<ANNA<MARIA<<<<<<<<<<", 6),
    ],
)
def test_check_digits(check, text, place):
    rules = Rules(check=check)
    assert rules.allows(text, whole=True) and rules.allows(text[:-4], whole=False)
    assert not rules.allows(f"{text[:place]}6{text[place + 1 :]}", whole=True)


@pytest.mark.parametrize(
    ("pattern", "line", "found"),
    [
        (r"(?P<date>\d\d/\d\d)", "MFG 03/21 EXP:04/22 L7", ["03/21", "04/22"]),
        (r"(?P<n>\d{4})", "L12345 AB6789C", ["6789"]),
        (r"(?P<n>\d+)", "12.5 KG 7", ["7"]),
        (r"(?P<n>\d+)$", "34 LOT 12", ["12"]),
        (r"^(?P<n>\d+)", "34 LOT 12", ["34"]),
    ],
)
def test_a_field_never_cuts_a_number(pattern, line, found):
    spans = field_spans(slots(line), Rules(pattern), spaces=True)
    assert [line.replace(" ", "")[span] for span in spans] == found


def test_neighbours_decide_between_a_letter_and_a_digit():
    steps = learn_steps(["LOT 2021-05", "EXP 12/2030", "BEST BEFORE"] * 50)
    weighed = in_context(slots("LOT DEC-28-2O21"), steps)
    assert "".join(slot.best for slot in weighed) == "LOTDEC-28-2021"
    assert [sum(math.exp(-cost) for _, cost in slot.choices) for slot in weighed] == [
        pytest.approx(1)
    ] * len(weighed)


def test_rings_in_a_number_are_zeros_beside_a_word_too():
    weighed = with_zeros_in_numbers(slots("OCT-2O-2O21 BO4 OO O9:3O"), marked_zeros=False)
    assert "".join(slot.best for slot in weighed) == "OCT-20-2021BO4OO09:30"


def test_the_total_chance_is_that_of_the_sequences_without_overlaps(rng):
    chances, overlaps = rng.random(7), [0, 1, 2, 0, 1, 1, 0]
    own = [
        CharacterSlot([("1", -math.log(p)), ("", -math.log(1 - p))], n, 0)
        for p, n in zip(chances, overlaps, strict=True)
    ]
    plain = sum(
        np.where(taken, chances, 1 - chances).prod()
        for taken in itertools.product([False, True], repeat=7)
        if all(b - a > overlaps[b] for a, b in itertools.pairwise(np.flatnonzero(taken)))
    )
    assert total_chance(own) == pytest.approx(plain)
