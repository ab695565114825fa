"""The rules. Each folder imports only those below it in the order of docs/development.md."""
