"""The HTML pages. A blueprint's name begins its endpoints, and `publish` goes by it."""

from leaderboard.web.pages import (
    accounts,
    analyses,
    announcements,
    benchmarks,
    boards,
    editor,
    organisers,
    sign_on,
    status,
    submissions,
    teams,
)

BLUEPRINTS = (
    *(benchmarks.blueprint, benchmarks.download_pages, benchmarks.frozen_pages),
    *(boards.blueprint, boards.system_pages, analyses.blueprint),
    *(accounts.blueprint, accounts.reset_pages, accounts.admin_pages, sign_on.blueprint),
    *(teams.blueprint, teams.member_pages, submissions.blueprint),
    *(organisers.blueprint, organisers.upload_pages, editor.blueprint, status.blueprint),
    announcements.blueprint,
)
