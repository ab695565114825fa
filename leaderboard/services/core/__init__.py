"""What every service needs: who may see what, where a board is, phases and the audit log."""
