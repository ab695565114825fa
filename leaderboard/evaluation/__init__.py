"""Gold and predictions in, a board's plain data out."""

from leaderboard.evaluation.board import ScoredRow, disclose, significance_map
from leaderboard.evaluation.design import METHOD_VERSION, Design
from leaderboard.evaluation.evaluation import Evaluation
from leaderboard.evaluation.gold import check_correction, fingerprint, read_golds
from leaderboard.evaluation.measure import RunStats
from leaderboard.evaluation.overall import overall_board
from leaderboard.evaluation.predictions import Predictions
from leaderboard.evaluation.rows import Candidate

__all__ = [
    "METHOD_VERSION",
    "Candidate",
    "Design",
    "Evaluation",
    "Predictions",
    "RunStats",
    "ScoredRow",
    "check_correction",
    "disclose",
    "fingerprint",
    "overall_board",
    "read_golds",
    "significance_map",
]
