"""All the boards of a benchmark, and a name for each."""

from leaderboard.services.benchmarks.summary import BenchmarkInfo
from leaderboard.services.core.address import OVERALL, Address


def every_board(benchmark: BenchmarkInfo) -> list[Address]:
    addresses = [
        Address(benchmark.name, dataset.name, board.split, board.phase, board.part)
        for dataset in benchmark.datasets
        for split in dataset.splits
        for board in split.boards
    ]
    places = {(each.split, each.phase, each.part): None for each in addresses}
    return addresses + [
        Address(benchmark.name, OVERALL, *place)
        for place in places
        if benchmark.overall
        and all(Address(benchmark.name, name, *place) in addresses for name in benchmark.overall)
    ]


def name_board(address: Address) -> str:
    """`sentiment/test/evaluation/private`. None of these names can hold a slash."""
    return "/".join(filter(None, (address.dataset, address.split, address.phase, address.part)))
