"""One whole simulated competition on a real server: in Chromium, and through the client."""

import re

import pytest
from playwright.sync_api import expect

import leaderboard
from leaderboard.errors import ForbiddenError, InputError, QuotaError
from leaderboard.services.accounts.users import create_user
from tests.browser import assert_well_made
from tests.hosting import cup_files, in_days, labels, zipped
from tests.people import PASSWORD
from tests.processes import PATIENCE_SECONDS

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# The gold is wrong on these items. The Bees get them right, and the Ants follow the gold.
SLIPS = range(10, 16)
ANTS_BEST = labels(wrong=range(5))
BEES_BEST = labels(wrong=[*SLIPS, 20, 21, 22])


class Person:
    """Someone at a browser, who finds their way by links and labels."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.set_default_timeout(PATIENCE_SECONDS * 1000)

    def visit(self, *links, start="/b/cup"):
        self.page.goto(self.url + start)
        for name in links:
            self.page.get_by_role("link", name=name).first.click()

    def send(self, button, file=None, **fields):
        if file:
            name = "cup.zip" if file.startswith(b"PK") else "run.csv"
            payload = {"name": name, "mimeType": "application/octet-stream", "buffer": file}
            self.page.set_input_files("[type=file]", payload)
        for name, value in fields.items():
            control = self.page.locator(f"main [name={name}]")
            if control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(value)
            else:
                control.check() if value is True else control.fill(value)
        self.page.get_by_role("button", name=button, exact=True).click()

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text, timeout=PATIENCE_SECONDS * 1000)

    def inspects(self, text):
        self.sees(text)
        assert_well_made(self.page)

    def downloads(self, link):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=link, exact=True).click()
        return download.value.path().read_bytes()

    def sign_up(self, name):
        self.page.get_by_role("link", name="Make an account").click()
        self.send("Sign up", name=name, password=PASSWORD)

    def submit(self, file, system, button="Submit"):
        self.visit("Submit predictions")
        self.send(button, file, system=system)

    def connect(self):
        self.visit("Account")
        self.send("Make a token")
        return leaderboard.connect(
            self.url, token=self.page.get_by_label("API token").input_value()
        )

    def reschedule(self, reason, **days):
        self.visit("Organise", "Change the benchmark")
        self.send("Preview", zipped(cup_files(**days)), reason=reason)
        self.sees("phase evaluation")
        unseals = self.page.locator("[name=unseal]").count()
        self.send("Apply these changes", **({"unseal": True} if unseals else {}))
        self.sees("Changed cup")


def as_predictions(file):
    return dict(line.split(",") for line in file.decode().splitlines()[1:])


def entries(board):
    rows = [row for row in board.to_dict()["rows"] if row["kind"] == "entry"]
    return [(row["rank"], row["team"], row["scores"]["accuracy"]["value"]) for row in rows]


def test_a_whole_competition(database, server, new_page):
    create_user(database, "olga", PASSWORD, is_admin=True)
    olga, ann, abe, bob, reader = (Person(new_page(), server.url) for _ in range(5))
    set_up(olga)
    form_teams(ann, abe, bob)
    with bob.connect() as bees:
        practise(ann, bees)
        olga.reschedule("The evaluation begins", opens=-2, closes=1)
        evaluate(ann, abe, bees, reader)
        olga.reschedule("The deadline has come", opens=-2, closes=-1)
        miss_the_deadline(olga, ann, bees)
        correct_the_gold(olga)
        release(olga, reader)
        final = bees.board("cup", phase="evaluation")
    assert entries(final) == [(1, "Bees & Co", 0.97), (2, "Ants", 0.89)]
    publish(olga, reader, final)


def set_up(olga):
    olga.visit(start="/login")
    olga.send("Log in", name="olga", password=PASSWORD)
    olga.visit("Add a benchmark", start="/")
    olga.send("Preview", zipped(cup_files(opens=1, closes=2)))
    olga.inspects("Nothing has changed yet")
    olga.send("Create the benchmark")
    olga.sees("Created cup")


def form_teams(ann, abe, bob):
    for person, name, team in ((ann, "ann", "Ants"), (bob, "bob", "Bees & Co")):
        person.visit("Take part")
        person.sign_up(name)
        person.send("Join", team=team, accept_terms=True)
        person.sees(team)
    ann.visit("Your team")
    abe.page.goto(ann.page.get_by_label("Invitation link").input_value())
    abe.sign_up("abe")
    abe.send("Join", accept_terms=True)
    abe.sees("Ants")


def practise(ann, bees):
    ann.visit("Downloads")
    ann.inspects("texts.csv")
    assert ann.downloads("validation.csv") == labels("validation")
    expect(ann.page.get_by_role("link", name="texts.csv")).to_have_count(0)

    ann.submit(labels("validation", wrong=range(20)), "first try")
    ann.inspects("0.800")  # Nobody reloads: the page does that by itself.
    practice = as_predictions(labels("validation", wrong=range(10)))
    assert bees.submit("cup", practice, system="hive").row["rank"] == 1
    assert entries(bees.board("cup")) == [(1, "Bees & Co", 0.9), (2, "Ants", 0.8)]


def evaluate(ann, abe, bees, reader):
    ann.visit("Downloads")
    assert ann.downloads("texts.csv") == cup_files()["texts.csv"]

    ann.submit(ANTS_BEST.replace(b"test7,good", b"test7,god"), "colony")
    ann.inspects("'god'")
    ann.submit(ANTS_BEST, "colony", button="Only check the file")
    ann.sees("is valid")
    ann.sees("2 left, 0 used")

    ann.submit(ANTS_BEST, "colony")
    ann.sees("results are sealed")
    abe.submit(labels(wrong=range(30)), "gamble")
    abe.sees("results are sealed")
    abe.submit(labels(wrong=range(31)), "one more")
    abe.sees("whole quota")
    abe.visit("Your submissions", "colony")
    abe.send("Select this system")
    abe.visit("Your submissions")
    abe.inspects("selected")
    assert "0.95" not in abe.page.content()

    with pytest.raises(InputError, match="no prediction for the id"):
        bees.submit("cup", {"test0": "bad"}, system="hive")
    for wrong in (range(40), range(41)):
        sealed = bees.submit("cup", as_predictions(labels(wrong=wrong)), system="hive")
        assert (sealed.status, sealed.row, sealed.scores) == ("scored", None, None)
    with pytest.raises(QuotaError):
        bees.submit("cup", as_predictions(BEES_BEST), system="hive")
    with pytest.raises(ForbiddenError, match="sealed"):
        bees.board("cup")
    reader.visit(start="/b/cup/reviews?split=test")
    reader.sees("These results are sealed")
    assert not re.search("colony|hive", reader.page.content())


def miss_the_deadline(olga, ann, bees):
    with pytest.raises(ForbiddenError, match="closed at"):
        bees.submit("cup", as_predictions(BEES_BEST), system="hive")
    olga.visit("Organise", "Extend a quota or deadline")
    olga.inspects("For one team")
    olga.send("Extend", team="Bees & Co", extra_files="1", closes=in_days(1), reason="Our outage")
    olga.sees("1 extra file")
    assert bees.submit("cup", as_predictions(BEES_BEST), system="hive").status == "scored"
    ann.visit("Submit predictions")
    ann.sees("No phase is open")


def correct_the_gold(olga):
    olga.visit("Organise", "Correct the gold")
    olga.send("Preview", labels(wrong=SLIPS), split="reviews/test", reason="Six slips")
    olga.inspects("Rank changes")
    expect(olga.page.get_by_role("row", name="hive")).to_contain_text("2 → 1")
    expect(olga.page.get_by_role("row", name="colony")).to_contain_text("0.950 → 0.890")
    olga.send("Apply these changes")
    olga.sees("Changed cup")


def release(olga, reader):
    olga.visit("Organise", "Release a phase")
    olga.send("Release", phase="evaluation", reason="All entries are in")
    for reason in ("The evaluation begins", "Our outage", "Six slips"):
        olga.sees(reason)
    olga.inspects("All entries are in")
    reader.visit(start="/b/cup/reviews?split=test")
    expect(reader.page.get_by_role("row", name="hive")).to_contain_text("0.970")


def publish(olga, reader, final):
    olga.visit("Organise", "Freeze a board")
    olga.send("Freeze", board="reviews/test/evaluation", name="official", reason="For the paper")
    olga.sees("permanent")
    reader.visit(start="/b/cup/-/frozen/official")
    reader.inspects("This copy does not change")
    table = reader.downloads("LaTeX").decode()
    assert table == final.to_latex()
    assert re.search(
        r"\n1 .*hive & Bees \\& Co & \\textbf\{0\.970\} & \\textsuperscript\{\+a", table
    )
    assert "n = 100 items" in table
