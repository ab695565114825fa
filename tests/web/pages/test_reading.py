"""How a file was read, and what its sender can do about a refusal."""

import io
import re

import pytest
from click.testing import CliRunner

import leaderboard
from leaderboard.cli import main
from leaderboard.errors import InputError
from leaderboard.services.queue.runner import complete_jobs
from tests.hosting import labels
from tests.services.factories import add, answers, board, join, row_named, submit
from tests.web.pages.test_submissions import SUBMIT, send


def two_columns():
    pairs = zip(labels().decode().split()[1:], labels(wrong=[1]).decode().split()[1:], strict=True)
    return "\n".join(["id,first,second", *(f"{a},{b.split(',')[1]}" for a, b in pairs)]).encode()


def test_an_ambiguous_column_is_chosen_without_sending_the_file_again(cup, client_for):
    ann = client_for(cup.ann)
    refused = send(ann, two_columns())
    assert refused.status_code == 422
    assert '<option value="second">' in refused.text
    assert "cup/reviews" in refused.text
    assert "Name it with the field “Column of predictions”" in refused.text
    held = re.search(r'name="held" value="(\w+)"', refused.text)[1]
    form = {"system": "ant", "held": held, "prediction_column": "second"}

    assert "Choose it again" in client_for(cup.bob).post(SUBMIT, data=form).text
    line = "from column &#39;second&#39;, and matched them by the ids in column &#39;id&#39;"
    assert line in ann.post(SUBMIT, data=form | {"check": "on"}).text
    address = ann.post(SUBMIT, data=form).location
    complete_jobs(cup.database)
    assert line in ann.get(address).text
    assert ann.get(f"{address}/file").data == two_columns()


def test_a_mended_file_needs_none_of_the_offered_columns(cup, client_for):
    ann = client_for(cup.ann)
    refused = send(ann, two_columns()).text
    assert "required" not in re.search(r'<select[^>]*name="prediction_column"[^>]*>', refused)[0]
    held = re.search(r'name="held" value="(\w+)"', refused)[1]
    form = {"system": "ant", "held": held, "prediction_column": ""}
    assert '<option value="second">' in ann.post(SUBMIT, data=form).text
    mended = {"file": (io.BytesIO(labels()), "mended.csv")}
    assert ann.post(SUBMIT, data=form | mended).status_code == 303


@pytest.mark.parametrize("file", [b"label\n" + b"cat\n" * 40, answers(40).replace(b"cat", b"emu")])
def test_participants_get_only_remedies_of_their_own(database, file):
    add(database)
    with pytest.raises(InputError, match=r"--(by-line|labels)"):
        submit(database, file)
    with pytest.raises(InputError, match=r"(Give each|Use only).*\n.* for task/pets") as refusal:
        submit(database, file, viewer=join(database, "ada"))
    assert "--" not in str(refusal.value)


def test_a_perfect_score_is_pointed_out_to_organisers_alone(database):
    add(database)
    ada = join(database, "ada")
    submit(database, 40, viewer=ada)
    assert "perfect" in "".join(row_named(board(database), "bert")["notices"])
    assert "perfect" not in "".join(row_named(board(database, ada), "bert")["notices"])


def test_an_upload_names_the_columns_of_its_id(database):
    def parts(data):
        return data.replace(b"id,", b"doc,turn,").replace(b"\ni", b"\nd,")

    add(database, dataset='id_column = ["doc", "turn"]', gold=parts(answers(40)))
    file = parts(answers(30)).replace(b"doc,turn", b"a,b")
    assert submit(database, file, id_column=["a", "b"])["scores"] == {"accuracy": 0.75}
    assert submit(database, file, id_column='["a", "b"]')["retry"]


def test_a_field_that_no_file_has_is_refused(database):
    with pytest.raises(InputError, match="no file has a field 'set'"):
        add(database, dataset='where = "set=test"')
    with pytest.raises(InputError, match="no file has a field 'set'"):
        leaderboard.compare([0, 1], {"a": [1, 1]}, where="set=test")


def test_compare_shows_the_reading_and_refuses_a_repeated_flag(tmp_path):
    (file := tmp_path / "a.csv").write_bytes(answers(40))
    command = ["compare", str(file), str(file), "--prediction-column", "label"]
    said = CliRunner().invoke(main, command).stderr
    assert "Read a.csv: took the predictions from" in said
    assert "Read a.csv: took the gold values from column 'label'." in said
    for twice in ([*command, *command[-2:]], ["stats", "t", "--alpha", "1", "--alpha", "2"]):
        assert "takes one value" in CliRunner().invoke(main, twice).stderr
