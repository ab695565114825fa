"""Keeping a site's data: backups, checks of what is stored, and the site's health."""
