"""Measure ARG with a pretrained encoder, and print the tables of docs/arg-encoder.md.

    python tests/perf/encoder.py accuracy [CORPUS...]
    python tests/perf/encoder.py fine-tuned [CORPUS...]
    python tests/perf/encoder.py cost

It needs the extra `encoder`, and the corpora of arg.py in $SWARMKIT_DATA. The last part needs Linux
and a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from arg import MEASURED, TRAIN, split, table

import swarmkit_arg
from swarmkit_arg._encoder.advisor import chances, places
from swarmkit_arg._encoder.head import Head
from swarmkit_arg._encoder.network import Encoder
from swarmkit_arg._model.lattice import Lattice
from swarmkit_arg._model.text import Text, outcomes, width
from swarmkit_arg._model.tokens import Lexicon

ENCODER = "FacebookAI/xlm-roberta-base"
TASKS = ("CoNLL-2000", "French", "Hindi", "Wolof")
TIMED_SENTENCES = 400
LAYERS, EPOCHS, BATCH, RATE, HEAD_RATE = 8, 6, 8, 1.5e-4, 5e-3  # of fine-tuning


def f1(gold, found):
    return f"{100 * swarmkit_arg.score(gold, found).f1:.2f}"


def best_phrases(text, scores):
    """The well-formed phrases that (tokens, outcomes) scores favour, with no force of ARG's."""
    spans, types = text.spans(), len(text.lexicon.types)
    sites = {"gap": text.gaps, "link": text.gaps, "phrase": spans}
    pulls = {scope: np.zeros((len(at.first), width(scope, types))) for scope, at in sites.items()}
    return text.with_chunks(Lattice.build(text, spans, pulls | {"token": scores}, 0.0).best())


def accuracy(*tasks):
    print("Targets, untagged: CoNLL-2000 93.5, French 93, Hindi 81, no loss in Wolof, and always")
    print("above the head alone\n")
    Encoder.read = cache(Encoder.read)  # each test sentence is chunked in three ways
    columns = {}
    for task in tasks or TASKS:
        training, test = split(task)
        bare = [swarmkit_arg.Sentence(each.words, None, each.phrases) for each in test]
        with mock.patch.object(Encoder, "find", return_value=loaded()):
            chunker = swarmkit_arg.train(training, encoder=ENCODER)
        plain = swarmkit_arg.Chunker(chunker._model._replace(advisor=None))
        head = Head.fit((loaded().read(each.words) for each in training), map(places, training))
        text = Text(test, Lexicon.learn(training))
        scores = chances(head, [loaded().read(each.words) for each in test], text.lexicon)
        found = list(chunker.chunk_all(bare, confidence=True))
        confidence = np.mean([chance for each in found for chance in each.confidence])
        columns[task] = {
            "untagged: ARG": f1(test, plain.chunk_all(bare)),
            "untagged: the head alone": f1(test, best_phrases(text, scores)),
            "untagged: ARG with the encoder": f1(test, found),
            "tagged: ARG": f1(test, plain.chunk_all(test)),
            "tagged: ARG with the encoder": f1(test, chunker.chunk_all(test)),
            "untagged: mean confidence": f"{100 * confidence:.1f}",
            "untagged: precision": f"{100 * swarmkit_arg.score(test, found).precision:.1f}",
        }
        print(task, chunker.tuning["encoder"], columns[task], file=sys.stderr, flush=True)
    rows = [(name, *(each[name] for each in columns.values())) for name in columns[task]]
    table(["chunker", *columns], rows)


@cache
def loaded():
    return Encoder.find(ENCODER)


def cost():
    print("Targets: training in 180 s on two cores, and chunking in 3,000 MB\n")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model, words = Path(folder, "model.json"), Path(folder, "words.txt")
        text = split("CoNLL-2000")[1][:TIMED_SENTENCES]
        words.write_text("".join(" ".join(each.words) + "\n" for each in text))
        training = ["train", TRAIN, "--sentences", "200", "--encoder", ENCODER, "--out", model]
        for name, arguments in {
            "train, 200 sentences": training,
            f"chunk {sum(map(len, text)):,} tokens": ["chunk", model, words, "--format", "tokens"],
        }.items():
            began, spent = time.perf_counter(), os.times().children_user
            command = [sys.executable, "-c", MEASURED, "arg", *arguments]
            peak = subprocess.run(command, capture_output=True, check=True).stderr.split()[-2]
            seconds = time.perf_counter() - began, os.times().children_user - spent
            rows.append((name, *(f"{x:,.0f}" for x in (*seconds, int(peak) / 1024))))
        print(f"The model file has {model.stat().st_size / 1e6:.1f} MB.\n")
    table(["command", "s", "CPU s", "peak MB"], rows)


def fine_tuned(*tasks):
    """Train the layers that ARG reads, and a linear head. The embeddings stay as they are."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)

    def scores(sentences):
        words = [list(sentence.words) for sentence in sentences]
        pieces = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        vectors = []
        for row, states in enumerate(network(**pieces).last_hidden_state):
            owners = torch.tensor([-1 if word is None else word for word in pieces.word_ids(row)])
            owned = (owners == torch.arange(len(words[row]))[:, None]).float()
            vectors.append(owned @ states / owned.sum(dim=1, keepdim=True).clamp(min=1))
        return head(torch.cat(vectors)).log_softmax(dim=1)

    def in_batches(sentences, jitter, size):
        """Of sentences of about one length, so that little work goes into padding."""
        order = np.argsort(list(map(len, sentences)) + jitter * rng.normal(size=len(sentences)))
        return [
            [sentences[i] for i in order[low : low + size]] for low in range(0, len(order), size)
        ]

    rows = []
    for task in tasks or ["CoNLL-2000"]:
        training, test = split(task)
        lexicon, rng, began = Lexicon.learn(training), np.random.default_rng(0), time.process_time()
        torch.manual_seed(0)
        network = transformers.AutoModel.from_pretrained(ENCODER, num_hidden_layers=LAYERS).train()
        network.embeddings.requires_grad_(False)
        head = torch.nn.Linear(network.config.hidden_size, width("token", len(lexicon.types)))
        groups = [
            {"params": list(network.encoder.parameters()), "lr": RATE},
            {"params": list(head.parameters()), "lr": HEAD_RATE},
        ]
        optimizer, steps = torch.optim.AdamW(groups, fused=True), EPOCHS * len(training) // BATCH
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
        for epoch in range(EPOCHS):
            batches, losses = in_batches(training, 2, BATCH), []
            for number in rng.permutation(len(batches)):
                text = Text(batches[number], lexicon)
                gold = outcomes("token", text.tokens, text.gold, len(lexicon.types))
                loss = torch.nn.functional.nll_loss(scores(text.sentences), torch.tensor(gold))
                loss.backward()
                torch.nn.utils.clip_grad_norm_([*network.parameters(), *head.parameters()], 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                losses.append(loss.item())
            print(f"{task}, epoch {epoch + 1}: loss {np.mean(losses):.4f}", file=sys.stderr)
        spent = time.process_time() - began
        network.eval()
        gold, found = [], []
        with torch.inference_mode():
            for batch in in_batches(test, 0, 32):
                gold += batch
                found += best_phrases(Text(batch, lexicon), scores(batch).double().numpy())
        rows.append((task, f1(gold, found), f"{spent:.0f}"))
    table(["corpus", "fine-tuned", "training, CPU s"], rows)


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "fine-tuned": fine_tuned, "cost": cost}
    if len(sys.argv) < 2 or sys.argv[1] not in parts or not TRAIN.is_file():
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
