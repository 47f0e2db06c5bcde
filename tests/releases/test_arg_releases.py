"""An ARG model with the optional key `cuts`. Others are in tests/arg and tests/encoder."""

import io
from pathlib import Path

from swarmkit_arg import Chunker, ReadOptions

MODEL = Path(__file__).with_name("format-3") / "arg-cuts.json"


def test_a_model_cuts_running_text_as_it_did_and_is_saved_whole(tmp_path):
    chunker = Chunker.load(MODEL)
    (found,) = chunker.chunk_all(io.StringIO("Du porte-voix"), ReadOptions(format="text"))
    assert (found.words, found.labels) == (("De", "le", "porte-voix"), ("B-PP", "I-PP", "I-PP"))
    chunker.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text("utf-8") == MODEL.read_text("utf-8")
