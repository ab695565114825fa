"""A site whose database this process can open, which makes it an administrator."""

from typing import Any

from leaderboard.evaluation.schema import BoardData
from leaderboard.services.analyses.base import Analysis, Parameters
from leaderboard.services.boards.queries import read_board
from leaderboard.services.core.access import LOCAL_ADMIN
from leaderboard.services.core.address import Address
from leaderboard.services.submissions.admission import check_submission, submit_and_score
from leaderboard.services.submissions.edit import hide, rename_system
from leaderboard.services.submissions.entries import admit_entry, check_entry, list_slots
from leaderboard.services.submissions.schema import CheckData, EntryData, SubmissionData
from leaderboard.services.submissions.upload import Upload
from leaderboard.services.submissions.zips import Slot
from leaderboard.settings import Settings
from leaderboard.storage.database import Database


class LocalSite:
    def __init__(self, settings: Settings) -> None:
        self._database = Database.open(settings, create=False)

    def submit(self, address: Address, upload: Upload) -> SubmissionData:
        return submit_and_score(self._database, LOCAL_ADMIN, address, upload)

    def check(self, address: Address, upload: Upload) -> CheckData:
        return check_submission(self._database, LOCAL_ADMIN, address, upload)

    def slots(self, benchmark: str) -> list[Slot]:
        return list_slots(self._database, LOCAL_ADMIN, benchmark)

    def submit_entry(self, address: Address, upload: Upload, check: bool) -> EntryData[Any]:
        if check:
            return check_entry(self._database, LOCAL_ADMIN, address, upload)
        return admit_entry(self._database, LOCAL_ADMIN, address, upload, score=True)

    def board(self, address: Address) -> BoardData:
        return read_board(self._database, LOCAL_ADMIN, address)

    def analyse(
        self, analysis: Analysis[Any, Any], address: Address, parameters: Parameters
    ) -> Any:
        return analysis.run(self._database, LOCAL_ADMIN, address, parameters)

    def rename(self, address: Address, system: str, new_name: str, team: str | None) -> None:
        rename_system(self._database, LOCAL_ADMIN, address, system, new_name, team)

    def hide(
        self, address: Address, system: str | None, ids: list[int], team: str | None, undo: bool
    ) -> None:
        hide(self._database, LOCAL_ADMIN, address, system, ids, team, undo)

    def close(self) -> None:
        self._database.close()
