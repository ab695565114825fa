"""Keeping a site's data: backups, and checks of what is stored."""
