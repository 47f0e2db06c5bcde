import io
from importlib.util import find_spec

import pytest

import swarmkit_arg
from swarmkit_arg import _dataset
from swarmkit_arg._inputs import SAMPLE
from swarmkit_arg._tagger import SequenceLabeller
from swarmkit_arg._tuning import tuner

if not find_spec("pycrfsuite"):  # some platforms have no wheel of it
    SequenceLabeller.__init__ = lambda *_, **__: pytest.skip("needs python-crfsuite")


@pytest.fixture(scope="session")
def sample():
    """The embedded training sentences."""
    return swarmkit_arg.read_corpus(SAMPLE / "train.txt")


@pytest.fixture(scope="session")
def held_out():
    return swarmkit_arg.read_corpus(SAMPLE / "test.txt")


@pytest.fixture(scope="session")
def parse():
    """Read sentences from lines of brackets."""
    options = swarmkit_arg.ReadOptions(format="brackets")
    return lambda *lines: swarmkit_arg.read_corpus(io.StringIO("\n".join(lines)), options)


@pytest.fixture
def short_searches(monkeypatch):
    """Cut the default budgets and folds, for tests of what surrounds the searches."""
    monkeypatch.setattr(_dataset, "TUNING_FOLDS", 2)
    monkeypatch.setitem(tuner._PATTERNS.budget, "max_evals", 40)
    monkeypatch.setitem(tuner._WHOLE.budget, "max_epochs", 2)


@pytest.fixture(scope="session", params=["paper", "rich", "auto"])
def chunker(request, sample):
    """A chunker of each kind, briefly tuned."""
    options = {"forces": request.param, "seed": 0, "max_epochs": 10}
    return swarmkit_arg.train(sample[:60], metric="f1", **options)
