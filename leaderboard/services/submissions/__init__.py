"""Submissions: admitting, listing and changing them."""
