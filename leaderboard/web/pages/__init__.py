"""The HTML pages. Each module named here has a `blueprint`."""

PAGES = [
    "benchmarks",
    "boards",
    "systems",
    "accounts",
    "resets",
    "teams",
    "members",
    "admin",
    "status",
    "analyses",
    "submissions",
    "downloads",
    "organisers",
    "uploads",
    "frozen",
]
