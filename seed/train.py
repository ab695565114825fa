"""Train the models of digits/ and classics/ and write their predictions.

Needs scikit-learn, whose package holds the data. Run: python seed/train.py
"""

import warnings

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from tables import write_table

PIXELS, DIGITS = datasets.load_digits(return_X_y=True)
PIXELS = PIXELS / 16
SEEDS = (1, 2, 3, 4, 5)
FEW_SEEDS = SEEDS[:3]
CURVE_EPOCHS = (1, 3, 10, 60)
CURVE_EXAMPLES = (30, 100, 300, 897)
GRID_DEPTHS = (6, 9, 12)
GRID_LEAVES = (1, 3)

# These give the same predictions on every run, so they need no seeds.
DETERMINISTIC = {
    "logistic-regression": LogisticRegression(max_iter=1000),
    "svm": SVC(),
    "nearest-neighbours": KNeighborsClassifier(),
    "naive-bayes": GaussianNB(),
}
NETWORKS = {
    "network": {},
    "without-shifts": {"shifts": False},
    "without-hidden-layer": {"hidden": ()},
    "without-lower-half": {"rows": 4},
}


def train_network(items, seed, *, hidden=(128,), shifts=True, rows=8, epochs=60):
    """A function from items to predictions. `shifts` adds each image moved left and right."""
    images = PIXELS.reshape(-1, 8, 8)[:, :rows]
    moved = [np.roll(images[items], by, axis=2) for by in ((0, -1, 1) if shifts else (0,))]
    inputs = np.concatenate(moved).reshape(-1, rows * 8)
    network = MLPClassifier(hidden, max_iter=epochs, learning_rate_init=0.003, random_state=seed)
    network.fit(inputs, np.tile(DIGITS[items], len(moved)))
    return lambda others: network.predict(images[others].reshape(len(others), -1))


def write_run(name, items, predictions):
    write_table(f"digits/{name}.csv", id=items, prediction=predictions)


def write_digit_splits():
    everything = np.arange(len(DIGITS))
    rest, test = train_test_split(everything, test_size=600, stratify=DIGITS, random_state=0)
    train, validation = train_test_split(rest, test_size=300, stratify=DIGITS[rest], random_state=0)
    train, validation, test = np.sort(train), np.sort(validation), np.sort(test)
    write_table("digits/train.csv", id=train, label=DIGITS[train])
    write_table("digits/validation.csv", id=validation, label=DIGITS[validation])
    ink = PIXELS.sum(axis=1)
    thirds = np.array(["light", "medium", "heavy"])[
        np.digitize(ink, np.quantile(ink, [1 / 3, 2 / 3]))
    ]
    write_table("digits/test.csv", id=test, label=DIGITS[test], ink=thirds[test])
    return train, validation, test


def write_test_runs(train, test):
    for name, model in DETERMINISTIC.items():
        model.fit(PIXELS[train], DIGITS[train])
        write_run(f"runs/{name}", test, model.predict(PIXELS[test]))
    for seed in SEEDS:
        forest = RandomForestClassifier(random_state=seed).fit(PIXELS[train], DIGITS[train])
        write_run(f"runs/random-forest/{seed}", test, forest.predict(PIXELS[test]))
    for name, choices in NETWORKS.items():
        for seed in FEW_SEEDS if choices else SEEDS:
            write_run(f"runs/{name}/{seed}", test, train_network(train, seed, **choices)(test))


def write_grid(train, validation, test):
    for depth in GRID_DEPTHS:
        for leaf in GRID_LEAVES:
            tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)
            tree.fit(PIXELS[train], DIGITS[train])
            for split, items in {"validation": validation, "test": test}.items():
                write_run(f"grid/{split}-{depth}-{leaf}", items, tree.predict(PIXELS[items]))


def write_curves(train, validation):
    for seed in FEW_SEEDS:
        for epochs in CURVE_EPOCHS:
            predict = train_network(train, seed, epochs=epochs)
            for split, items in {"train": train, "validation": validation}.items():
                write_run(f"curves/network/{split}-{epochs}-{seed}", items, predict(items))
        shuffled = np.random.default_rng(seed).permutation(train)
        for examples in CURVE_EXAMPLES:
            model = SVC().fit(PIXELS[shuffled[:examples]], DIGITS[shuffled[:examples]])
            predictions = model.predict(PIXELS[validation])
            write_run(f"curves/svm/validation-{examples}-{seed}", validation, predictions)


def write_cross_validation(items):
    pixels, digits = PIXELS[items], DIGITS[items]
    fold_columns = {}
    for repeat in (1, 2):
        folds = list(StratifiedKFold(5, shuffle=True, random_state=repeat).split(pixels, digits))
        column = fold_columns[f"fold_{repeat}"] = np.zeros(len(items), dtype=int)
        for fold, (_, held_out) in enumerate(folds, start=1):
            column[held_out] = fold
        for name, model in DETERMINISTIC.items():
            predictions = cross_val_predict(model, pixels, digits, cv=folds)
            write_run(f"folds/{name}/{repeat}", items, predictions)
    write_table("digits/cross-validation.csv", id=items, label=digits, **fold_columns)


def write_classics():
    measurements, progression = datasets.load_diabetes(return_X_y=True)
    problems = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast-cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes": (measurements, (progression > np.median(progression)).astype(int)),
        "digits": (PIXELS, DIGITS),
    }
    models = {**DETERMINISTIC, "decision-tree": DecisionTreeClassifier(max_depth=4, random_state=0)}
    del models["nearest-neighbours"]
    for problem, (features, labels) in problems.items():
        train, test = train_test_split(
            np.arange(len(labels)), test_size=0.5, stratify=labels, random_state=0
        )
        test = np.sort(test)
        write_table(f"classics/{problem}/test.csv", id=test, label=labels[test])
        for name, model in models.items():
            fitted = make_pipeline(StandardScaler(), model).fit(features[train], labels[train])
            predictions = fitted.predict(features[test])
            write_table(f"classics/{problem}/runs/{name}.csv", id=test, prediction=predictions)


if __name__ == "__main__":
    # The early points of a learning curve are meant to stop short of convergence.
    warnings.simplefilter("ignore", ConvergenceWarning)
    train, validation, test = write_digit_splits()
    write_test_runs(train, test)
    write_grid(train, validation, test)
    write_curves(train, validation)
    write_cross_validation(np.union1d(train, validation))
    write_classics()
