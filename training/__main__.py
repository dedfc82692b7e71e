"""Train the text models and the forest, and write their weights into the package."""

from pathlib import Path

import typer

from training import examples, folds, forest, statements, text_models
from training.conversations import public, rounds, written
from training.variants import with_bare_results

_WEIGHTS = Path(__file__).parent.parent / "turnwatch" / "detectors" / "weights"
_CLAIM_SETS = ("claims-agents", "claims-sgd", "hard", "reports")


def train(corpus: Path = Path("../shared/corpus")) -> None:
    if not corpus.is_dir():
        raise typer.BadParameter(f"{corpus} is not a folder; docs/detection.md lists its sources")
    conversations = [*written(), *rounds()]
    conversations += [each for name in _CLAIM_SETS for each in public(corpus, name)]
    folds.assign_folds(conversations)
    weighed = examples.for_weighing(conversations)
    weights = {
        name: text_models.fit(labelled)
        for name, labelled in (weighed | examples.for_the_rest(corpus)).items()
    }
    # The forest must learn how far to trust the text models on text that they have not seen.
    samples, blind_weights = [], []
    for fold in range(folds.FOLDS):
        blind = {
            name: text_models.fit(example for example in labelled if example.fold != fold)
            for name, labelled in weighed.items()
        }
        blind_weights.append(weights | blind)
        left_out = [each for each in conversations if each.fold == fold]
        left_out += list(with_bare_results(left_out))
        samples += statements.samples(left_out, blind_weights[fold])
    for name, stored in weights.items():
        (_WEIGHTS / f"{name}.bin").write_bytes(stored)
    (_WEIGHTS / "forest.npz").write_bytes(forest.fit(samples))
    print(*folds.scores(conversations, samples, blind_weights), sep="\n")


typer.run(train)
