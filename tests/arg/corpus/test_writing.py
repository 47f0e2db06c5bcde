import io

import attrs
import pytest

from swarmkit import SwarmkitError
from swarmkit_arg._corpus.reading import read_corpus
from swarmkit_arg._corpus.sentence import Phrase, Sentence
from swarmkit_arg._corpus.writing import write_corpus


def written(sentences, *args, **options):
    stream = io.StringIO()
    write_corpus(sentences, stream, *args, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("columns", "São Paulo\tNNP\tB-NP\n!\t.\tO\n\n"),
        (
            "conllu",
            "1\tSão Paulo\t_\t_\tNNP\t_\t_\t_\t_\tChunk=B-NP\n"
            "2\t!\t_\t_\t.\t_\t_\t_\t_\tChunk=O\n\n",
        ),
        ("csv", "sentence,word,tag,chunk\n1,São Paulo,NNP,B-NP\n1,!,.,O\n"),
        ("brackets", "[NP São\\u0020Paulo/NNP] !/.\n"),
        (
            "jsonl",
            '{"words": ["São Paulo", "!"], "tags": ["NNP", "."], '
            '"phrases": [{"start": 0, "end": 1, "type": "NP"}]}\n',
        ),
    ],
)
def test_each_format(format, text):
    assert (
        written([Sentence(["São Paulo", "!"], ["NNP", "."], [Phrase(0, 1, "NP")])], format) == text
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("tea NN I-NP O\n", "tea NN I-NP O B-X\n\n"),
        ("tea\tNN\n", "tea\tNN\tB-X\n\n"),
        ("word,pos,note,chunk\niced tea,NN,,S-NP\n", "iced tea\tNN\t_\tS-NP\tB-X\n\n"),
        ("[NP tea/NN]\n", "tea\tNN\tB-NP\tB-X\n\n"),
    ],
)
def test_the_inputs_columns_come_before_the_new_label(read, source, text):
    [sentence] = read(source, labelled=False)
    assert written([attrs.evolve(sentence, phrases=[Phrase(0, 1, "X")])], keep_columns=True) == text


@pytest.mark.parametrize("format", ["columns", "csv", "conllu", "brackets", "jsonl"])
@pytest.mark.parametrize("tags", [None, ["NOUN", "PUNCT", "PUNCT"]])
def test_confidence_is_shown_and_passed_over_in_reading(read, format, tags):
    sentence = Sentence(["tea", "]", "#"], tags, [Phrase(0, 2, "NP")], confidence=(0.75,))
    text = written([sentence], format)
    assert "0.75" in text
    [again] = read(text)
    assert (again.words, again.tags, again.labels) == (
        sentence.words,
        sentence.tags,
        sentence.labels,
    )
    assert again.extras == ()


@pytest.mark.parametrize("fields", [(0.0, 1, "NP"), (0, "1", "NP"), (0, 1, None)])
def test_a_phrase_of_the_wrong_types_is_refused(fields):
    with pytest.raises(SwarmkitError, match="two whole numbers and a string"):
        Phrase(*fields)


@pytest.mark.parametrize("word", ["", "two\nlines"])
def test_a_word_that_would_break_the_file_is_refused(word):
    with pytest.raises(SwarmkitError, match="Sentence 1"):
        written([Sentence([word], ["NN"])])


def test_an_unknown_format_is_refused():
    with pytest.raises(SwarmkitError, match="columns, brackets, jsonl, conllu"):
        written([], "xml")


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "b"], ["X"]),
        ("ab", "XY"),
        (["a"], ["X"], [Phrase(0, 2, "NP")]),
        (["a"], ["X"], [Phrase(0, 0, "NP")]),
        (["a"], [1]),
        ([b"a"], ["X"]),
        (None,),
        (["a"], ["X"], ["B-NP"]),
        (["a"], ["X"], [(0, 1, "NP")]),
        (["a"], ["X"], None, [None]),
        (["a"], ["X"], None, None, ["Case=Nom"]),
        (["a"], ["X"], None, None, [{"Person": 3}]),
        (["a"], ["X"], None, None, {"Case": "Nom"}),
    ],
)
def test_a_sentence_must_be_consistent(arguments):
    with pytest.raises(SwarmkitError):
        Sentence(*arguments)


def test_a_path_gets_utf_8_and_is_replaced_only_by_a_whole_corpus(tmp_path):
    sentences, path = [Sentence(["São", "Paulo"], ["NNP", "NNP"], [])], tmp_path / "out.txt"
    write_corpus(sentences, path)
    with pytest.raises(SwarmkitError, match="Sentence objects"):
        write_corpus([*sentences * 2, "São"], path)
    assert path.read_bytes() == written(sentences).encode()


def test_features_are_written_in_alphabetical_order():
    features = [{"PronType": "Prs", "Poss": "Yes", "NumType": "Ord", "Number": "Sing"}]
    text = written([Sentence(["a"], ["X"], features=features)], "conllu")
    assert "Number=Sing|NumType=Ord|Poss=Yes|PronType=Prs" in text


@pytest.mark.parametrize("format", ["columns", "csv", "conllu", "brackets", "jsonl"])
def test_a_corpus_replaces_only_one_of_its_format_that_is_not_its_source(tmp_path, format):
    sentences, path = [Sentence(["Tea"], ["NOUN"], [Phrase(0, 1, "NP")])], tmp_path / "out"
    write_corpus(sentences, path, format)
    write_corpus(sentences * 2, path, format)
    with pytest.raises(SwarmkitError, match="is an input"):
        write_corpus(read_corpus(path)[:1], path, format)
    assert len(read_corpus(path)) == 2
    for other in ("import math\n", '{"format": "swarmkit-arg"}', "(S (NP Tea/NN))\n"):
        path.write_text(other)
        with pytest.raises(SwarmkitError, match="Will not replace"):
            write_corpus(sentences, path, format)
        assert path.read_text() == other


@pytest.mark.parametrize(
    ("given", "rows"),
    [
        (
            "[NP =1+1/CD] ,/,",
            ["sentence,word,tag,gold,predicted", "1,'=1+1,CD,B-NP,O", '1,",",",",O,O'],
        ),
        ("Tea/NN\nIt/PRP", ["sentence,word,tag,chunk", "1,Tea,NN,O", "2,It,PRP,O"]),
        (
            "sent,word,old predicted,Predicted\n7,Tea,O,B-NP\n",
            ["sent,word,old predicted,old old Predicted,predicted", "7,Tea,O,B-NP,O"],
        ),
        ("sent,word,chunk\n7,Tea,_\n", ["sent,word,old chunk,chunk", "7,Tea,_,O"]),
        (
            "sent;chunk;word;note\n7;B-NP;Tea;hot\n",
            ["sent,chunk,word,note,predicted", "7,B-NP,Tea,hot,O"],
        ),
        (
            "1\tTea\ttea\tNOUN\t_\t_\t0\troot\t_\t_\n",
            [
                "sentence,ID,FORM,LEMMA,UPOS,XPOS,FEATS,HEAD,DEPREL,DEPS,MISC,gold,predicted",
                "1,1,Tea,tea,NOUN,_,_,0,root,_,_,B-NP,O",
            ],
        ),
    ],
)
def test_csv_names_the_inputs_columns_and_ends_in_the_prediction(read, given, rows):
    sentences = read(given, labelled=False, format="tagged" if "Tea/" in given else "auto")
    found = [attrs.evolve(sentence, phrases=()) for sentence in sentences]
    text = written(found, "csv", keep_columns=True)
    assert text.splitlines() == rows
    assert [(each.words, each.tags) for each in read(text)] == [
        (each.words, each.tags) for each in sentences
    ]


def test_csv_never_puts_a_cell_under_the_wrong_name(read):
    without_tree = "1\tTea\t_\tNOUN\t_\t_\t_\t_\t_\t_\n\n"
    with_tree = "1\tMilk\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"  # whose gold labels get a column
    found = [attrs.evolve(s, phrases=()) for s in read(without_tree + with_tree, labelled=False)]
    with pytest.raises(SwarmkitError, match="Sentence 2 has other columns than the first"):
        written(found, "csv", keep_columns=True)
