from contextlib import suppress

import pytest

from leaderboard.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from leaderboard.services.benchmarks.downloads import list_downloads, read_download
from leaderboard.services.core.access import ANONYMOUS
from tests.hosting import apply_files, cup_files, labels
from tests.people import member_of

TEXTS = "reviews/test/inputs/texts.csv"


def obtainable(cup, viewer):
    """Tries every download that even an organiser is offered."""
    files = {}
    for offer in list_downloads(cup.database, cup.olga, "cup"):
        with suppress(ForbiddenError, UnauthenticatedError):
            files[offer.file_name] = read_download(cup.database, viewer, "cup", offer.name).data
    offered = list_downloads(cup.database, viewer, "cup")
    assert {offer.file_name for offer in offered if offer.is_available} == set(files)
    return files


def test_each_file_goes_to_its_audience(cup):
    assert set(obtainable(cup, ANONYMOUS)) == {"sample.csv"}
    given = cup_files()
    wanted = {name: given[name] for name in ("sample.csv", "validation.csv", "texts.csv")}
    assert obtainable(cup, cup.ann) == wanted


def test_inputs_open_with_their_phase(cup):
    cup.reschedule(opens=1, closes=2)
    with pytest.raises(ForbiddenError, match="opens with the phase evaluation"):
        read_download(cup.database, cup.ann, "cup", TEXTS)
    assert "texts.csv" in obtainable(cup, cup.olga)


def test_hidden_gold_is_no_download_even_where_it_serves_as_the_inputs(database):
    files = cup_files()
    files["test.csv"] = files["texts.csv"] = labels().replace(b"\n", b",text\n")
    apply_files(database, files)
    member = member_of(database, "cup", "ann")
    for name in (TEXTS, "reviews/test/gold/test.csv"):
        with pytest.raises(NotFoundError):
            read_download(database, member, "cup", name)
