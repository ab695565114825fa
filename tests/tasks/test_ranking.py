"""Ranking scores against pytrec_eval, and the forms that judgements and runs come in."""

import random

import pytest

from tests.boards import compare
from tests.outside import oracle, real_set
from tests.tasks.tables import refusal
from tests.tasks.texts import Split

QRELS = "q1 0 dA 2\nq1 0 dB 0\nq1 0 dC 1\nq2 0 dD 1\n"
RANKINGS = [("dB", "dA", "dC"), ("dD", "dA")]
ROWS = [
    (f"q{q}", d, rank, 9.5 - rank) for q, r in enumerate(RANKINGS, 1) for rank, d in enumerate(r, 1)
]
TREC_NAMES = {
    "map": "map",
    "map@5": "map_cut_5",
    "mrr": "recip_rank",
    "ndcg": "ndcg",
    "ndcg@10": "ndcg_cut_10",
    "precision@20": "P_20",
    "recall@5": "recall_5",
}


def run(row, top="", rows=ROWS):
    return top + "".join(row.format(*cells) + "\n" for cells in rows)


@pytest.mark.parametrize("seed", range(8))
def test_scores_equal_pytrec_eval(seed):
    pytrec_eval, rng = oracle("pytrec_eval"), random.Random(seed)

    def some(values):
        return {f"d{d}": rng.choice(values) for d in rng.sample(range(30), rng.randint(1, 25))}

    qrels = {f"q{query}": some([0, 0, 0, 1, 2, 3]) for query in range(20)}
    system = {f"q{query}": some([-2, 0.5, 1, 1 + 1e-12, 3]) for query in range(3, 23)}
    by_query = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(system)
    split = Split("ranking", qrels)
    for ours, theirs in TREC_NAMES.items():
        expected = sum(scores[theirs] for scores in by_query.values()) / len(qrels)
        assert split.score(system, ours) == pytest.approx(expected, abs=1e-9)


def test_a_gold_of_only_the_answered_queries_gives_trec_evals_default():
    folder, expected = real_set("trec-eval-test")
    system = expected["systems"]["results.trunc"]
    lines = (folder / expected["gold"]).read_text().splitlines(keepends=True)
    split = Split("ranking", "".join(line for line in lines if not line.startswith("302")))
    for metric, score in system["variants"]["run_queries_only"].items():
        assert split.score(folder / system["file"], metric) == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize(
    "system",
    [
        run("{0} Q0 {1} {2} {3} my run", rows=ROWS[::-1]),
        run("{0}\tQ0\t{1}\t0\t{3}", top="# BM25\n"),
        run("{0},Q0,{1},{2},{3},run"),
        run("{0}\t{1}\t{2}"),
        run("{0}\t{1}\t{3}", rows=ROWS[::-1]),
        run("{0}\t{1}\t{2}\t{3}"),
        run("{0} {1}"),
        run("{3};{1};{0}", top="Score;DocID;QueryID\n").replace(".", ","),
        run("{0},{1},{2}", top="qid,docno,rank\n", rows=ROWS[::-1]),
        run('{{"query_id": "{0}", "doc_id": "{1}", "score": {3}}}'),
        'id,ranked\nq1,"[""dB"", ""dA"", ""dC""]"\nq2,"[""dD"", ""dA""]"\n',
        [{"id": f"q{at}", "ranked": documents} for at, documents in enumerate(RANKINGS, 1)],
        {"q2": ["dD", "dA"], "q1": ["dB", "dA", "dC"]},
        {"q1": [("dA", 2), ("dB", 3), ("dC", 1)], "q2": {"dD": 1, "dA": 0}},
        [{"qid": f"q{at}", "docs": documents} for at, documents in enumerate(RANKINGS, 1)],
    ],
)
def test_a_run_in_any_form(system):
    assert Split("ranking", QRELS).read(system).values.tolist() == RANKINGS


@pytest.mark.parametrize(
    "qrels",
    [
        QRELS.replace(" 0 d", " 4.5 d") + "q2 5 dD 1\nq2 5 dE -1\n",
        "query-id\tcorpus-id\tscore\nq1\tdC\t1\nq1\tdA\t2\nq2\tdD\t1\n",
        "Judged in May\n\n" + QRELS,
        "q1,dA,2.0\nq1,dC,1.0\nq2,dD,1.0\n",
        {"q1": {"dA": 2, "dC": True}, "q2": ["dD"], "q3": {}},
    ],
)
def test_judgements_in_any_form(qrels):
    gold, clean = Split("ranking", qrels).gold, Split("ranking", QRELS).gold
    assert (list(gold.ids), gold.values.tolist()) == (list(clean.ids), clean.values.tolist())


def test_tabs_keep_the_spaces_in_a_documents_id():
    split = Split("ranking", "q1\t0\tApollo 11\t1\n")
    assert split.score("q1\tQ0\tApollo 8\t1\t2.0\tr\nq1\tQ0\tApollo 11\t2\t1.0\tr\n", "mrr") == 0.5


def test_unanswered_unjudged_and_tied_are_noticed():
    notices = Split("ranking", QRELS).notices({"q1": {"dA": 1, "dB": 1}, "q9": {"dA": 1}})
    assert all(part in notices for part in ("unanswered: 'q2'", "gold: 'q9'", "1 tie"))


@pytest.mark.parametrize(
    ("system", "mention"),
    [
        ("q1 Q0 dA 1 2.0 r\nq1 Q0 dB 2 nan r\n", "line 2: 'nan'"),
        ("q1 Q0 dA 1 2.0 r\nq1 Q0 dB\n", "line 2"),
        ("q1 Q0 dA 2.0\nq1 Q0 dB 7 1.0 r\n", "line 2: 'q1 Q0 dB 7 1.0 r' does not fit"),
        ("1 Q0 dA 1 2.0 r\n", "none of its queries"),
        ("q1 dA 2\nq1 dB 1\nq1 dC 3\n", "ranks or scores"),
        ("q1 17 42 8\nq2 5 17 23\n", "list of documents"),
        ("q1 17 42 8 3 9 61\nq2 5 17 23 1 2 4\n", "list of documents"),
        ([["dA", "dB"], ["dD"]], "not a query with its documents"),
    ],
)
def test_an_unclear_run_is_refused(system, mention):
    assert mention in refusal(Split("ranking", QRELS).read, system)


@pytest.mark.parametrize(
    ("qrels", "mention"),
    [
        (QRELS + "q1 0 dA 1\n", "two grades"),
        ("1 17 42\n2 5 23\n", "list of documents"),
        ("q1 0 dA 0.5\n", "whole numbers"),
        (run("{0} Q0 {1} {2} {3} run"), "query 0 document grade"),
    ],
)
def test_unclear_judgements_are_refused(qrels, mention):
    assert mention in refusal(Split, "ranking", qrels)


def test_a_column_of_the_judgements_slices_the_queries():
    qrels = "qid,docid,rel,lang\nq1,dA,1,de\nq1,dB,0,de\nq2,dD,1,en\n"
    assert Split("ranking", qrels, slice_column="lang").gold.slices["lang"].names == ("de", "en")


@pytest.mark.parametrize(("metric", "mention"), [("recall", "recall@10"), ("ndcg@0", "from 1")])
def test_a_cutoff_is_checked(metric, mention):
    assert mention in refusal(Split("ranking", QRELS).bind, metric)


def test_a_run_that_names_its_documents_otherwise_is_noticed():
    runs = {"sound": {"q1": ["dA"]}, "renamed": {"q1": ["docA"], "q2": ["docD"]}}
    rows = compare({"q1": ["dA"], "q2": ["dD"]}, runs, task="ranking")["rows"]
    assert [row["name"] for row in rows if "document ids" in str(row["notices"])] == ["renamed"]
