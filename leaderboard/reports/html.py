"""A board as one HTML file that needs nothing else."""

from leaderboard.reports.excerpt import Excerpt
from leaderboard.reports.templates import STYLESHEETS, offline_environment, read_stylesheet


def render_html(excerpt: Excerpt) -> str:
    styles = "\n".join(map(read_stylesheet, STYLESHEETS))
    template = offline_environment().get_template("report.html")
    return (
        template.render(board=excerpt.as_board(), whole=excerpt.board, styles=styles).strip() + "\n"
    )
