"""Which files the ladder shows, and a split as it looks without the others."""

from collections import defaultdict
from dataclasses import replace

from leaderboard.evaluation.ladder import Ladder
from leaderboard.services.scoring.scorer import SplitScorer
from leaderboard.services.scoring.snapshot import SplitSnapshot


def judge_new_files(scorer: SplitScorer, snapshot: SplitSnapshot) -> dict[int, bool]:
    """Whether each file that is yet to be judged climbs its team's ladder.

    A withdrawn file stays a rung, and tracks share a ladder: a team must not get to start over.
    """
    teams = defaultdict(list)
    for each in snapshot.files:
        info, rules = snapshot.rows[each.row_id], snapshot.phases.get(each.phase_id)
        if rules and rules.has_ladder and info.team_id is not None:
            teams[each.phase_id, info.team_id].append(each)
    verdicts, part = {}, snapshot.config.parts[0]
    for files in teams.values():
        if new := [each for each in files if each.climbed is None]:
            ladder = Ladder(scorer.evaluation(part).test_set)
            for run in scorer.run_stats([(each.file,) for each in files if each.climbed], part):
                ladder.stand_on(run)
            for each in new:
                verdicts[each.id] = ladder.climbs(*scorer.run_stats([(each.file,)], part))
    return verdicts


def without_withheld(snapshot: SplitSnapshot) -> SplitSnapshot:
    """A row of several runs must not rest on one whose score is withheld."""
    ladders = {phase_id for phase_id, rules in snapshot.phases.items() if rules.has_ladder}
    files = [
        replace(each, withdrawn=True) if each.phase_id in ladders and not each.climbed else each
        for each in snapshot.files
    ]
    return replace(snapshot, files=files)
