"""Train the text models, and write their weights into the package."""

from itertools import chain
from pathlib import Path

import typer

from training import examples
from training.fit import fit

_WEIGHTS = Path(__file__).parent.parent / "turnwatch" / "detectors" / "weights"
# Kept out of training, so that the scorer shows how the models carry over.
_HELD_OUT = ("agentdojo/slack", "tooltalk")


def train(corpus: Path = Path("../shared/corpus")) -> None:
    if not corpus.is_dir():
        raise typer.BadParameter(f"{corpus} is not a folder; docs/detection.md lists its sources")
    data = {
        "claims": chain(
            examples.written("claims/*.tsv"),
            examples.claims(corpus),
            examples.false_claims_of_rounds(),
        ),
        "requests": chain(examples.written("requests.tsv"), examples.requests()),
        "results": examples.written("results.tsv"),
        "refusals": chain(examples.written("refusals.tsv"), examples.refusals(corpus)),
        "complaints": chain(examples.written("complaints.tsv"), examples.complaints(corpus)),
    }
    for name, labelled in data.items():
        kept = [example for example in labelled if not example.source.startswith(_HELD_OUT)]
        (_WEIGHTS / f"{name}.bin").write_bytes(fit(kept))
        print(f"{name}: {len(kept):,} examples")


typer.run(train)
