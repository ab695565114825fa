"""YAML, in which Codabench describes bundles, programs and scores."""

from typing import Any

import yaml

from leaderboard.errors import InputError
from leaderboard.formats.sources import File


def load_yaml(file: File) -> Any:
    try:
        return yaml.safe_load(file.data)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not YAML: {error}. Mend it.") from None
